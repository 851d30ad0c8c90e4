--- The arguments of spans, which the store keeps as the text of JSON objects: a trace has them so, and
--- most are never looked at.

local columns = require "profkit.base.column"
local core = require "profkit.core"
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

---The same; but texts that the JSON scanner holds stay in C, where only the span scanner reads them.
---@param arguments profkit.Arguments?
---@return profkit.Cells? places
---@return table|userdata|nil texts
function span_arguments.encode_in_place(arguments)
  local places = columns.is_column(arguments) and (arguments --[[@as profkit.Column]]):slice(1)
  local texts = places and core.columns.swap_values(places, nil)
  if type(texts) == "userdata" then
    return places, --[[@as profkit.Column]]
      texts
  end
  return span_arguments.encode(arguments)
end

---@param object table
---@return table
local function plain(object)
  for key, value in pairs(object) do
    if type(value) == "table" then
      plain(value)
    elseif type(value) == "number" then
      object[key] = math.tointeger(value) or value
    elseif type(value) == "userdata" then
      object[key] = nil
    end
  end
  return object
end

---A list of a store's arguments by id, each decoded when it is first read. Null is left out, and whole
---numbers are integers.
---@param store profkit.core.Store
---@return table<integer, table>
function span_arguments.decoder(store)
  return setmetatable({}, {
    __index = function(known, id)
      local object = core.decode_json(store:arguments_at(id))
      known[id] = type(object) == "table" and plain(object) or {}
      return known[id]
    end,
  })
end

return span_arguments
