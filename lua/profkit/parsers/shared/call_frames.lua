--- The functions that the nodes of V8's trees name: in CPU profiles, heap profiles and traces.

local tointeger, type = math.tointeger, type

local frames = {}

---The members of a node that say what its function is.
frames.KEYS = { "callFrame", "functionName", "url", "lineNumber", "columnNumber" }

---@param value any
---@param first integer what the file calls the first line or column
---@return integer?
local function position(value, first)
  local is_valid = type(value) == "number" and value >= first and value < 1 << 31
  return is_valid and tointeger(value + 1 - first) or nil
end

---@param hex string
---@return string
local function unescaped(hex)
  return string.char(tonumber(hex, 16))
end

---Node gives its scripts as file: URLs. As paths they can be opened, and matched like any others.
---@param url string
---@return string
local function file_of(url)
  local path = url:match "^file:///(%a:/.*)" or url:match "^file://(/.*)"
  return path and path:gsub("%%(%x%x)", unescaped) or url
end

---Gives a function from a node to its handle, which is false for the root and nil if the node names no
---function. A `callFrame` counts lines from 0, an older node from 1.
---@param builder profkit.Builder
---@return fun(node: any): integer|false|nil
---@return table<integer, integer> first_lines by handle, of the functions read so far
function frames.reader(builder)
  local files, first_lines, fn = {}, {}, {}
  local function read(node)
    local frame = type(node) == "table" and (node.callFrame or node)
    local name = type(frame) == "table" and frame.functionName
    if type(name) ~= "string" then
      return nil
    elseif name == "(root)" then
      return false
    end
    local url, first = type(frame.url) == "string" and frame.url or "", frame == node and 1 or 0
    local file, line = files[url] or file_of(url), position(frame.lineNumber, first)
    files[url], fn.file, fn.name = file, file, name ~= "" and name or "(anonymous)"
    fn.line, fn.column = line, line and position(frame.columnNumber, first)
    local handle = builder:fn(fn)
    first_lines[handle] = line
    return handle
  end
  return read, first_lines
end

---Keeps the lines that can be their functions' own. V8 gives 0 for none; and a line above the function's
---first is its caller's, or that of inlined code, which may be from another file.
---@param lines profkit.Column
---@param first_lines profkit.Column
---@return profkit.Column
function frames.own_lines(lines, first_lines)
  return first_lines
    + (lines * 1.0 - first_lines):map(function(offset)
      return offset >= 0 and offset < 1 << 31 and tointeger(offset)
    end)
end

return frames
