--- input:scan_spans: spans of time that come in any order, nested into stacks with call counts.

local core = require "profkit.core"
local span_arguments = require "profkit.model.span_arguments"
local text = require "profkit.base.text"
local units = require "profkit.base.units"

---Times are whole numbers, in the unit of the builder's first metric.
---@class profkit.Spans
---@field private input profkit.Input
---@field private builder profkit.Builder
---@field private scanner profkit.core.Spans
---@field private tracks integer
local Spans = { __name = "profkit.Spans" }
Spans.__index = Spans

---A new track, such as a thread. Spans nest only within their track.
---@return integer
function Spans:track()
  self.tracks = self.scanner:add_track()
  return self.tracks
end

---Adds a whole span, or columns of them. One with no duration never ended. With columns, an `edge`
---of 1 is as `enter`, and of -1 as `leave`; and cells with no track are passed over. An edge with a
---`key` is that of an async span, which pairs up and nests by its key, and adds no cost.
---@param track integer|profkit.Column
---@param fn integer|profkit.Column
---@param start integer|profkit.Column
---@param duration integer|profkit.Column|nil
---@param edge profkit.Column|integer|nil
---@param arguments profkit.Arguments?
---@param key profkit.Column|integer|nil
function Spans:add(track, fn, start, duration, edge, arguments, key)
  local places, texts =
    span_arguments.encode_in_place(self.builder.keeps_spans and arguments or nil)
  self.scanner:add(track, fn, start, duration, edge, key, places, texts)
end

---Begins a span.
---@param track integer
---@param fn integer
---@param time integer
function Spans:enter(track, fn, time)
  self.scanner:add(track, fn, time, nil, 1)
end

---Ends the innermost span that `enter` has begun by that time.
---@param track integer
---@param time integer
---@param fn integer? the function that the file says is ending; `finish` warns if it is another
function Spans:leave(track, time, fn)
  self.scanner:add(track, fn, time, nil, -1)
end

---Adds the spans to the builder, and warns of those that do not nest.
---@param labels table<integer, table<string, string|number>>? by track
function Spans:finish(labels)
  local builder = self.builder
  for track = 1, self.tracks do
    self.scanner:label(track, builder:labels(labels and labels[track]))
  end
  local function warn(count, noun, message)
    if count > 0 then
      builder:warn(("%s: %s %s"):format(self.input.name, text.plural(count, noun), message))
    end
  end
  local faults = self.scanner:finish()
  self.tracks = 0
  warn(faults.stray, "end", "of a span that never began: left out")
  warn(
    faults.misnamed,
    "end",
    "naming another span than the innermost open one: taken to end that one"
  )
  warn(faults.unclosed, "span", "that never ended: counted up to the last time in the file")
  warn(faults.unpaired, "async event", "whose other end is not in the file: left out")
  warn(
    faults.bare,
    "span",
    "whose arguments did not fit in profkit.limits.spans: kept without them"
  )
  -- Rounding a start and a duration apart can put an end one unit late.
  if faults.cut > faults.overlapping then
    local amount = units.format(faults.cut, builder.metrics[1].unit)
    warn(
      faults.overlapping,
      "span",
      "overlapping the end of another: cut short there, by " .. amount
    )
  end
end

function Spans:__close()
  local _ <close> = self.scanner
end

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.Spans
return function(input, builder)
  builder:take_shape "stacks"
  rawset(builder, "counted", true)
  local scanner =
    core.spans(input.stream, builder.store, units.factor(builder.metrics[1].unit, "ns"))
  return setmetatable({ input = input, builder = builder, scanner = scanner, tracks = 0 }, Spans)
end
