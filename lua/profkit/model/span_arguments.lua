--- The arguments of spans, which the store keeps as the text of JSON objects: a trace has them so, and
--- most are never looked at.

local columns = require "profkit.base.column"
local json = require "profkit.base.json"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@alias profkit.Arguments table|string|profkit.Column a table or the JSON of an object, or a column of those

local span_arguments = {}

---@param arguments table|string
---@return string
local function as_json(arguments)
  if type(arguments) == "table" then
    return next(arguments) and json.encode(arguments, {}) or ""
  elseif type(arguments) ~= "string" then
    util.raise(
      "a span's arguments are a table or the JSON of an object, not %s",
      text.quote(arguments)
    )
  end
  return arguments:byte() == 123 and arguments:byte(-1) == 125 and arguments or ""
end

---@param arguments profkit.Arguments?
---@return profkit.Cells? places
---@return string[]? texts that those are places in
function span_arguments.encode(arguments)
  if not columns.is_column(arguments) then
    return arguments and 1, arguments and {
      as_json(arguments --[[@as table]]),
    }
  end
  local distinct <close>, places = (arguments --[[@as profkit.Column]]):distinct()
  return places, util.map(distinct:list(), as_json)
end

---A list of a store's arguments by id, each decoded when it is first read. Null is left out, and whole
---numbers are integers.
---@param store profkit.core.Store
---@return table<integer, table>
function span_arguments.decoder(store)
  local cjson = require("cjson").new()
  return setmetatable({}, {
    __index = function(known, id)
      local is_decoded, object = pcall(cjson.decode, store:arguments_at(id))
      if not is_decoded and (util.is_interrupt(object) or object == "not enough memory") then
        error(object, 0)
      end
      known[id] = is_decoded and type(object) == "table" and span_arguments.plain(object) or {}
      return known[id]
    end,
  })
end

---@param object table
---@return table
function span_arguments.plain(object)
  for key, value in pairs(object) do
    if type(value) == "table" then
      span_arguments.plain(value)
    elseif type(value) == "number" then
      object[key] = math.tointeger(value) or value
    elseif type(value) == "userdata" then
      object[key] = nil
    end
  end
  return object
end

return span_arguments
