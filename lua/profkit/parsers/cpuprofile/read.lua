--- Reads a .cpuprofile into tables by node id. The current layout lists its nodes, linked by
--- `children` or `parent`; the older one nests them under `head`.

---@class profkit.cpuprofile.File
---@field ids integer[] in the file's order
---@field functions table<integer, integer|false> false for the root, which is no function
---@field parents table<integer, integer>
---@field hits table<integer, integer>
---@field ticks table<integer, integer> where the node's entry starts in `tick_lists`
---@field tick_lists integer[] for each entry: a line and its ticks, and so on; then 0
---@field samples? integer[]
---@field timeDeltas? number[]
---@field timestamps? number[]
---@field startTime? number in microseconds, as all times are
---@field endTime? number
---@field is_cut boolean

local FRAME_KEYS = { "callFrame", "functionName", "url", "lineNumber", "columnNumber" }
local NODE_NUMBERS =
  { "id", "parent", "hitCount", "children[]", "positionTicks[].line", "positionTicks[].ticks" }
local LISTS = { samples = true, timeDeltas = true, timestamps = true }
local SCALARS = { id = true, hitCount = true, positionTicks = true }
for _, key in ipairs(FRAME_KEYS) do
  SCALARS[key] = true
end
local TREE = { tree = true }

local math_type = math.type

---@param value any
---@param first integer what the file calls the first line or column
---@return integer?
local function position(value, first)
  return math_type(value)
      and value >= first
      and value < 1 << 31
      and math.tointeger(value + 1 - first)
    or nil
end

---Node gives its scripts as file: URLs. As paths they can be opened, and matched like any others.
---@param url any
---@return string?
local function file_of(url)
  local path = type(url) == "string"
    and (url:match "^file:///(%a:/.*)" or url:match "^file://(/.*)")
  if not path then
    return type(url) == "string" and url or nil
  end
  return (path:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end))
end

---A node's function and its first line. A `callFrame` counts lines from 0, an older node from 1.
---@param node any
---@param builder profkit.Builder
---@return { handle: integer|false, line: integer }?
local function read_frame(node, builder)
  local frame = type(node) == "table" and (node.callFrame or node)
  if type(frame) ~= "table" or type(frame.functionName) ~= "string" then
    return nil
  end
  local name, first = frame.functionName, frame == node and 1 or 0
  local line = position(frame.lineNumber, first)
  local handle = name ~= "(root)"
    and builder:fn {
      name = name ~= "" and name or "(anonymous)",
      file = file_of(frame.url),
      line = line,
      column = line and position(frame.columnNumber, first),
    }
  return { handle = handle, line = line or 1 }
end

---@param file profkit.cpuprofile.File
---@param id integer
---@param lines any[]
---@param counts any[]
---@param first_line integer
local function add_ticks(file, id, lines, counts, first_line)
  local lists = file.tick_lists
  local at = #lists
  file.ticks[id] = at + 1
  for i, line in ipairs(lines) do
    local count = counts[i]
    if math_type(count) == "integer" and count > 0 and count < 1 << 31 then
      -- A line above the function's is that of inlined code, maybe from another file.
      local is_own = math_type(line) == "integer" and line >= first_line and line < 1 << 31
      lists[at + 1], lists[at + 2], at = is_own and line or -1, count, at + 2
    end
  end
  lists[at + 1] = 0
end

---@param json profkit.JsonScanner
---@param file profkit.cpuprofile.File
---@param builder profkit.Builder
local function read_list(json, file, builder)
  local ids, functions, parents, hits = file.ids, file.functions, file.parents, file.hits
  local nodes = json:records {
    numbers = NODE_NUMBERS,
    keep = FRAME_KEYS,
    read = function(node)
      return read_frame(node, builder)
    end,
  }
  for frame, id, parent, hit_count, children, lines, counts in nodes do
    if not (frame and id) or parent == false or hit_count == false or children == false then
      json:reject "a node with an id and a callFrame, whose links and hitCount are numbers"
    elseif functions[id] ~= nil then
      json:reject "a node with an id of its own"
    end
    ids[#ids + 1], functions[id], hits[id] = id, frame.handle, hit_count
    if parent then
      parents[id] = (parents[id] or parent) == parent and parent
        or json:reject "a node with one parent"
    end
    for i = 1, children and #children or 0 do
      local child = children[i]
      parents[child] = (parents[child] or id) == id and id
        or json:reject "a node whose children have no other parent"
    end
    if lines and counts then
      add_ticks(file, id, lines, counts, frame.line)
    end
  end
end

---A nested node's id may come after its children, or not at all, so its place in the file serves.
---Gives the place for each id.
---@param json profkit.JsonScanner
---@param file profkit.cpuprofile.File
---@param builder profkit.Builder
---@param input profkit.Input
---@return table<any, integer>
local function read_nested(json, file, builder, input)
  local open, places = {}, {}

  local function enter(parent)
    local place = #file.ids + 1
    file.ids[place], file.parents[place] = place, parent
    open[#open + 1] = { place = place, keys = json:members(TREE) }
  end

  local function leave(node)
    local frame = read_frame(node, builder)
    if not (frame and math_type(node.hitCount or 0)) and not json.is_cut then
      input:fail "expected a node with a functionName, whose hitCount is a number"
    end
    frame = frame or { handle = builder:fn { name = "(unknown)" }, line = 1 }
    file.functions[node.place], file.hits[node.place] = frame.handle, tonumber(node.hitCount)
    places[node.id or false] = node.place
    if type(node.positionTicks) == "table" then
      local lines, counts = {}, {}
      for i, tick in ipairs(node.positionTicks) do
        tick = type(tick) == "table" and tick or {}
        lines[i], counts[i] = math.tointeger(tick.line) or 0, math.tointeger(tick.ticks)
      end
      add_ticks(file, node.place, lines, counts, frame.line)
    end
  end

  enter(nil)
  while #open > 0 do
    local node = open[#open]
    if node.next_child and node.next_child() then
      enter(node.place)
    else
      local key = node.keys()
      node.next_child = key == "children" and json:elements(TREE)
      if SCALARS[key] then
        node[key] = json:value()
      elseif not key then
        leave(table.remove(open))
      end
    end
  end
  return places
end

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.cpuprofile.File
return function(input, builder)
  local json <close> = input:scan_json(builder)
  local file = { ids = {}, functions = {}, parents = {}, hits = {}, ticks = {}, tick_lists = {} }
  local places

  local function read_members()
    for key in json:members() do
      if (key == "nodes" or key == "head") and #file.ids > 0 then
        input:fail "expected one tree of nodes, not two"
      elseif key == "nodes" then
        read_list(json, file, builder)
      elseif key == "head" then
        places = read_nested(json, file, builder, input)
      elseif LISTS[key] and json:kind() ~= "null" then
        file[key] = json:numbers()
      elseif key == "startTime" or key == "endTime" then
        local time = json:value()
        file[key] = (time == nil or math_type(time)) and time
          or time and input:fail "expected a time"
      elseif key == "profile" and json:kind() == "object" then
        read_members() -- as the debugging protocol's Profiler.stop answers
      end
    end
  end

  read_members()
  json:finish()
  file.is_cut = json.is_cut
  if #file.ids == 0 then
    input:fail((json.is_cut and "the file is cut off before " or "expected ") .. 'some "nodes"')
  elseif places then
    for i, id in ipairs(file.samples or {}) do
      file.samples[i] = places[id]
        or (json.is_cut and 0)
        or input:fail(("expected the id of a node, not %s, as sample %d"):format(id, i))
    end
    for _, key in ipairs { "startTime", "endTime" } do
      file[key] = file[key] and (file[key] * 1e6 + 0.5) // 1 -- from seconds
    end
  end
  return file
end
