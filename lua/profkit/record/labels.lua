--- The labels that a program has given its coroutines. The session knows a set only by its number.

local labels = require "profkit.model.labels"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.ThreadLabels
---@field sets table<integer, string> encoded, by number; 0 is the empty set
---@field of_thread table<thread, integer>
---@field private numbers table<string, integer> by encoded set
local ThreadLabels = {}
ThreadLabels.__index = ThreadLabels

---@return profkit.ThreadLabels
function ThreadLabels.new()
  local of_thread = setmetatable({}, { __mode = "k" })
  local fields = { sets = { [0] = "" }, numbers = { [""] = 0 }, of_thread = of_thread }
  return setmetatable(fields, ThreadLabels)
end

---@param thread thread
---@param changes table<string, string|number|false>
function ThreadLabels:change(thread, changes)
  if type(changes) ~= "table" then
    util.raise('label takes a table such as { route = "/cart" }, not %s', text.quote(changes))
  end
  local set = labels.decode(self.sets[self.of_thread[thread] or 0]) --[[@as table]]
  for key, value in pairs(changes) do
    if type(key) ~= "string" then
      util.raise('label takes a table such as { route = "/cart" }, with names for keys')
    elseif value and type(value) ~= "string" and type(value) ~= "number" then
      util.raise(
        "the label %s must be a string, a number or false, not a %s",
        text.quote(key),
        type(value)
      )
    end
    set[key] = value or nil
  end
  local key = labels.encode(set)
  if not self.numbers[key] then
    self.sets[#self.sets + 1] = key
    self.numbers[key] = #self.sets
  end
  self.of_thread[thread] = self.numbers[key]
end

return ThreadLabels
