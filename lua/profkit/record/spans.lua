--- The spans that a program marks. The session keeps each as a stack, a time and one text, which is its
--- name and its arguments, so that all of it is within the limit on spans.

local json = require "profkit.base.json"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

-- These are used while the program runs, which may have replaced them.
local next, type, setmetatable, pack = next, type, setmetatable, string.pack

---The spans of one recording, from its start or its last reset.
---@class profkit.RecordedSpans
---@field session? profkit.core.Session until those that are open no longer count
---@field open integer how many have not ended

---It ends when its `<close>` variable goes out of scope, or at `close`.
---@class profkit.OpenSpan
---@field package among? profkit.RecordedSpans until it ends
---@field package node integer
---@field package time integer
---@field package about string
local Span = { __name = "profkit.OpenSpan" }
Span.__index = Span

---Ends the span, unless it has ended.
function Span:close()
  local among = self.among
  if among and among.session then
    among.session:close_span(self.node, self.time, self.about)
    self.among, among.open = nil, among.open - 1
  end
end
Span.__close = Span.close

local spans = {}

local IS_PLAIN = util.set { "string", "number", "boolean" }
local EXAMPLE = 'span takes a name and a table, as in recorder:span("request", { route = "/cart" })'
local CALLER = 3 -- the level above the session's method, `spans.open` and `Recorder:span`

---@param name any
---@param arguments any
---@return string
local function encode(name, arguments)
  if type(name) ~= "string" or arguments ~= nil and type(arguments) ~= "table" then
    util.raise(EXAMPLE)
  end
  for key, value in next, arguments or {} do
    if type(key) ~= "string" then
      util.raise(EXAMPLE)
    elseif not IS_PLAIN[type(value)] then
      local message = "the argument %s must be a string, a number or a boolean, not a %s"
      util.raise(message, text.quote(key), type(value))
    end
  end
  return pack("s4", name) .. (arguments and next(arguments) and json.encode(arguments, {}) or "")
end

---@param about string
---@return string name
---@return string arguments as JSON
function spans.decode(about)
  local name, after = ("s4"):unpack(about)
  return name, about:sub(after)
end

---@param among profkit.RecordedSpans
---@param name string
---@param arguments table?
---@return profkit.OpenSpan
function spans.open(among, name, arguments)
  local span = { about = encode(name, arguments), node = 0, time = 0 }
  setmetatable(span, Span)
  if among.session then
    span.node, span.time = among.session:open_span(CALLER)
    if span.node then
      span.among, among.open = among, among.open + 1
    end
  end
  return span
end

return spans
