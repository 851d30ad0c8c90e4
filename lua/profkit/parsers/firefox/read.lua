--- Reads the parts of a Firefox profile that matter, and passes over the rest, such as markers.
--- Both layouts come out alike: a table is named columns of numbers, with false for none.

---@alias profkit.firefox.Reader fun(json: profkit.JsonScanner): any

---@param kind string
---@return profkit.firefox.Reader
local function scalar(kind)
  return function(json)
    return json:kind() == kind and json:value() or nil
  end
end

local number, text = scalar "number", scalar "string"

---Ids are numbers in some versions, and strings in others.
---@type profkit.firefox.Reader
local function id(json)
  local value = number(json)
  return value and tostring(math.tointeger(value) or value) or text(json)
end

---@param readers table<string, profkit.firefox.Reader> by key
---@return profkit.firefox.Reader
local function object(readers)
  return function(json)
    if json:kind() ~= "object" then
      return nil
    end
    local found = {}
    for key in json:members() do
      found[key] = readers[key] and readers[key](json)
    end
    return found
  end
end

---@param read profkit.firefox.Reader
---@return profkit.firefox.Reader
local function list(read)
  return function(json)
    if json:kind() ~= "array" then
      return nil
    end
    local items = {}
    for place in json:elements() do
      items[place] = read(json) or {}
    end
    return items
  end
end

---A long list is quicker to decode whole. Null becomes false.
---@type profkit.firefox.Reader
local function values(json)
  local items = json:kind() == "array" and json:value() or nil
  for place, item in ipairs(items or {}) do
    if type(item) == "userdata" then
      items[place] = false
    end
  end
  return items
end

---@param json profkit.JsonScanner
---@param items any[]?
---@param kind string the Lua type that they must have
---@param name string
---@return any[]?
local function checked(json, items, kind, name)
  for _, item in pairs(items or {}) do -- rows that stop early leave holes
    if item and type(item) ~= kind then
      json:miss(("only %ss in %s"):format(kind, name))
    end
  end
  return items
end

---@type profkit.firefox.Reader
local function strings(json)
  return checked(json, values(json), "string", "the table of strings")
end

---Gecko's rows, turned into columns. A row may stop early.
---@type profkit.firefox.Reader
local function rows(json)
  if json:kind() ~= "array" then
    return nil
  end
  local columns = { {} }
  for place in json:elements() do
    local row = values(json) or {}
    for i = 1, math.max(#row, 1) do
      columns[i] = columns[i] or {}
      columns[i][place] = row[i] or false
    end
  end
  return columns
end

---Either `{ name = column }` or Gecko's `{ schema, data }`. One that is cut off is left out.
---@param ... string the columns to keep
---@return profkit.firefox.Reader
local function table_of(...)
  local names, readers, places = { ... }, { data = rows, weightType = text }, {}
  for _, name in ipairs(names) do
    readers[name], places[name] = values, number
  end
  readers.schema = object(places)
  local read = object(readers)
  return function(json)
    local found = read(json)
    if json.is_cut or not found then
      return nil
    end
    local data = found.data
    for name, place in pairs(data and found.schema or {}) do
      found[name] = data[place + 1] or {}
    end
    for _, name in ipairs(names) do
      checked(json, found[name], "number", ('the column "%s"'):format(name))
    end
    found.length = data and #data[1] or found.stack and #found.stack
    found.data = nil
    return found
  end
end

local libs = list(object {
  name = text,
  path = text,
  codeId = text,
  start = number,
  ["end"] = number,
  offset = number,
})

---A thread's own, until they moved to `shared`.
local TABLES = {
  stackTable = table_of("frame", "prefix", "prefixOffset"),
  frameTable = table_of("func", "location", "line", "address", "lib"),
  funcTable = table_of("name", "resource", "fileName", "source", "lineNumber", "columnNumber"),
  resourceTable = table_of("name", "lib"),
  sources = table_of "filename",
  stringArray = strings,
  stringTable = strings,
}

local THREAD = setmetatable({
  name = text,
  processName = text,
  processType = text,
  pid = id,
  tid = id,
  libs = libs,
  samples = table_of("stack", "time", "timeDeltas", "weight", "threadCPUDelta"),
}, { __index = TABLES })

local thread = object(THREAD)

local PROFILE = {
  meta = object {
    preprocessedProfileVersion = number,
    startTime = number,
    interval = number,
    sampleUnits = object { threadCPUDelta = text },
  },
  libs = libs,
  shared = object(TABLES),
  threads = list(function(json)
    return text(json) or thread(json)
  end),
}
local profile = object(PROFILE)
PROFILE.processes = list(profile)

---@param json profkit.JsonScanner
---@return table
local function read_document(json)
  local file = profile(json)
  json:finish()
  return file and file.threads and file or json:miss '"threads"'
end

---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
---@return table # a profile, whose `processes` are more of them
return function(json, input, builder)
  local file, threads = read_document(json), {}
  file.processes = file.processes or {}
  for _, item in ipairs(file.threads) do
    if type(item) == "string" then -- a child process, in early versions of Gecko's layout
      local embedded <close> = input:_embedded(item)
      local scanner <close> = embedded:scan_json(builder)
      table.insert(file.processes, read_document(scanner))
    else
      table.insert(threads, item)
    end
  end
  file.threads = threads
  return file
end
