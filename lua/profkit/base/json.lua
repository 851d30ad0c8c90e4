--- Writes JSON: always valid UTF-8, numbers exact, keys in a fixed order.
--- cjson escapes the strings, but would round numbers to 14 digits and shuffle keys.

local core = require "profkit.core"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.Json
local json = {}

local MAX_DEPTH = 200

---@param bytes string
---@return string
local function quoted(bytes)
  if core.is_plain(bytes) and not (bytes:find('"', 1, true) or bytes:find("\\", 1, true)) then
    return '"' .. bytes .. '"'
  end
  local encoded = require("cjson").encode(text.utf8(bytes)):gsub("\\/", "/")
  -- JSON allows the C1 control characters as they are, but terminals obey them.
  return (
    encoded:gsub("\xc2([\x80-\x9f])", function(byte)
      return ("\\u%04x"):format(byte:byte())
    end)
  )
end

---@param value any
---@param first string[]?
---@param depth integer
---@return string
local function encode(value, first, depth)
  local kind = type(value)
  if kind == "string" then
    return quoted(value)
  elseif kind == "number" then
    return math.abs(value) < math.huge and units.exact(value) or "null"
  elseif kind ~= "table" then
    return kind == "boolean" and tostring(value) or "null"
  elseif depth > MAX_DEPTH then
    util.raise "a value is nested too deeply for JSON, or contains itself"
  end
  local parts = {}
  if rawget(value, 1) ~= nil or (next(value) == nil and not first) then
    for i, item in ipairs(value) do
      parts[i] = encode(item, nil, depth + 1)
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  local written = {}
  for _, keys in ipairs { first or {}, util.sorted_keys(value) } do
    for _, key in ipairs(keys) do
      if value[key] ~= nil and not written[key] then
        written[key] = true
        parts[#parts + 1] = quoted(key) .. ":" .. encode(value[key], nil, depth + 1)
      end
    end
  end
  if #parts == 0 and next(value) ~= nil then
    util.raise "JSON takes a list with no gaps, or a table with strings for keys"
  end
  return "{" .. table.concat(parts, ",") .. "}"
end

---An empty table is a list, unless `first` is given. Keys not in `first` follow it, sorted.
---@param value any
---@param first string[]?
---@return string
function json.encode(value, first)
  return encode(value, first, 0)
end

return json
