--- Reads the parts of a Firefox profile that matter, and passes over the rest, such as markers.
--- Both layouts come out alike: a table is named columns of numbers.

local pk = require "profkit"

---@alias profkit.firefox.Reader fun(json: profkit.JsonScanner, siblings: table?): any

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
      found[key] = readers[key] and readers[key](json, found)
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

---@type profkit.firefox.Reader
local function column(json)
  return json:kind() == "array" and json:column() or nil
end

---A long list is quicker to decode whole.
---@type profkit.firefox.Reader
local function strings(json)
  local items = json:kind() == "array" and json:value() or nil
  for place, item in ipairs(items or {}) do
    items[place] = type(item) == "string" and item
  end
  return items
end

---Gecko's rows as columns. They are decoded only if they come before their schema.
---@param json profkit.JsonScanner
---@param found table with the `schema`, and any `rows`; it gets the columns
---@param names string[]
local function read_rows(json, found, names)
  local kept, places = {}, {}
  for _, name in ipairs(names) do
    if found.schema[name] then
      kept[#kept + 1] = name
      places[#kept] = math.tointeger(found.schema[name] + 1) or json:miss "a schema of integers"
    end
  end
  local columns = found.rows and {} or { select(2, json:columns { numbers = places }) }
  for i, name in ipairs(kept) do
    found[name] = columns[i]
      or pk.range(#found.rows):map(function(row)
        return type(found.rows[row]) == "table" and tonumber(found.rows[row][places[i]])
      end)
  end
  found.rows = nil
end

---Either `{ name = column }` or Gecko's `{ schema, data }`. One that is cut off is left out.
---@param ... string the columns to keep
---@return profkit.firefox.Reader
local function table_of(...)
  local names, readers, places = { ... }, { weightType = text }, {}
  for _, name in ipairs(names) do
    readers[name], places[name] = column, number
  end
  readers.schema = object(places)
  function readers.data(json, found)
    if json:kind() == "array" and found.schema then
      read_rows(json, found, names)
    elseif json:kind() == "array" then
      found.rows = json:value()
    end
  end
  local read = object(readers)
  return function(json)
    local found = read(json)
    if found and found.rows and found.schema then
      read_rows(json, found, names)
    end
    return not json.is_cut and found or nil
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
  frameTable = table_of("func", "location", "line", "address", "lib", "category"),
  funcTable = table_of("name", "resource", "fileName", "source", "lineNumber", "columnNumber"),
  resourceTable = table_of("name", "lib"),
  sources = table_of "filename",
  stringArray = strings,
  stringTable = strings,
}

---@return profkit.firefox.Reader
local function profile_reader()
  local thread = object(setmetatable({
    name = text,
    processName = text,
    processType = text,
    pid = id,
    tid = id,
    libs = libs,
    samples = table_of("stack", "weight", "threadCPUDelta", "time", "timeDeltas"),
  }, { __index = TABLES }))
  local readers = {
    meta = object {
      preprocessedProfileVersion = number,
      startTime = number,
      arguments = text,
      categories = list(object { name = text }),
      interval = number,
      sampleUnits = object { threadCPUDelta = text },
    },
    libs = libs,
    shared = object(TABLES),
    threads = list(function(json)
      return text(json) or thread(json)
    end),
  }
  readers.processes = list(object(readers))
  return object(readers)
end

---@param json profkit.JsonScanner
---@return table
local function read_document(json)
  local file = profile_reader()(json)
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
      local embedded <close> = input:embedded(item)
      local scanner <close> = embedded:scan_json(builder)
      table.insert(file.processes, read_document(scanner))
    else
      table.insert(threads, item)
    end
  end
  file.threads = threads
  return file
end
