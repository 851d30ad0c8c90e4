--- input:scan_joined: lines that each hold a stack, root first, then a space and its cost.

local core = require "profkit.core"

---@class profkit.JoinedOptions
---@field separator? string one byte; ";" unless given
---@field comment? string one byte: lines that start with it go to `other`
---@field frame? fun(text: string): integer? the handle for each distinct frame, or nil to leave it out; by default the text is the name
---@field other? fun(line: string) for comments and lines with no cost; by default they are rejected

---@param input profkit.Input
---@param builder profkit.Builder
---@param options profkit.JoinedOptions?
return function(input, builder, options)
  options = options or {}
  builder:take_shape "stacks"
  local no_stack = builder:fn { name = builder.NO_STACK }
  local scanner <close> = core.joined(
    input.stream,
    builder.store,
    options.separator or ";",
    options.comment or "",
    no_stack,
    not options.frame
  )
  for reason, text in input:_stops(scanner) do
    if reason == "unknown" then
      scanner:answer(text, options.frame(text))
    elseif options.other then
      options.other(text)
    else
      input:reject(text, "a stack, a space and a cost", builder)
    end
  end
end
