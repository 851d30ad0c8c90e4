--- The functions that the nodes of V8's trees name: in CPU profiles, heap profiles and traces.

local frames = {}

---The members of a node that say what its function is.
frames.KEYS = { "callFrame", "functionName", "url", "lineNumber", "columnNumber" }

---@param value any
---@param first integer what the file calls the first line or column
---@return integer?
local function position(value, first)
  local is_valid = type(value) == "number" and value >= first and value < 1 << 31
  return is_valid and math.tointeger(value + 1 - first) or nil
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

---Gives a function from a node to its handle and first line. The handle is false for the root, which
---is no function, and nil if it names none. A `callFrame` counts lines from 0, an older node from 1.
---@param builder profkit.Builder
---@return fun(node: any): integer|false|nil, integer?
function frames.reader(builder)
  local files, fn = {}, {}
  return function(node)
    local frame = type(node) == "table" and (node.callFrame or node)
    local name = type(frame) == "table" and frame.functionName
    if type(name) ~= "string" then
      return nil
    elseif name == "(root)" then
      return false
    end
    local url, first = type(frame.url) == "string" and frame.url or "", frame == node and 1 or 0
    files[url] = files[url] or file_of(url)
    fn.name, fn.file = name ~= "" and name or "(anonymous)", files[url]
    fn.line = position(frame.lineNumber, first)
    fn.column = fn.line and position(frame.columnNumber, first)
    return builder:fn(fn), fn.line
  end
end

return frames
