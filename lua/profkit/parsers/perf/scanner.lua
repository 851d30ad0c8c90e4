--- input:scan_blocks, the fast path of perf script: a header line for each sample, then a frame on each line.

local core = require "profkit.core"

---Spans are first and last positions in the line. The scanner reuses this answer for every line
---that differs only in the digits within them, so it must not depend on those digits.
---@class profkit.BlockHeader
---@field header true
---@field metric? integer 1 unless given
---@field labels? table<string, string|number>|integer
---@field frame? integer the sample's function, if no frames follow
---@field cost? integer[] the span of its cost; without one it counts 1
---@field time? integer[] the span of its time, in seconds
---@field varying? integer[] up to three more spans in one list

---What a line is: a frame (its handle), a frame whose address matters despite `offset_mark`, a
---header, the source line of the frame above, something to ignore (false), or none of these (nil).
---@alias profkit.BlockLine integer|{ frame: integer }|profkit.BlockHeader|{ file: string?, line: integer }|false|nil

---@class profkit.BlocksOptions
---@field line fun(text: string, is_unterminated: boolean): profkit.BlockLine
---@field leaf_first? boolean
---@field headless? boolean blocks have no headers; each counts 1 in the first metric
---@field offset_mark? string frames like "\t4011d6 name+0x1f rest" that differ only in the address, and in the hex digits after this mark ("+0x"), get one answer
---@field expected? string what a line should be, for messages
---@field no_stack? integer the function for samples with no frames
---@field depth_limit? integer stacks of just so many frames are put under the root `truncated`
---@field truncated? integer

---@class profkit.StackCounts
---@field all integer the samples that have frames
---@field at_limit integer
---@field leaf_only integer those whose leaf is in a module, while none of its callers is

---@param input profkit.Input
---@param builder profkit.Builder
---@param options profkit.BlocksOptions
---@return profkit.StackCounts
return function(input, builder, options)
  builder:take_shape "stacks"
  local no_stack = options.no_stack or builder:fn { name = builder.NO_STACK }
  local scanner <close> = core.blocks(
    input.stream,
    builder.store,
    options.leaf_first,
    options.headless,
    no_stack,
    options.offset_mark,
    options.depth_limit,
    options.truncated
  )
  for reason, text in input:_stops(scanner) do
    local meaning, expected = nil, "a sample's header"
    if reason == "unknown" then
      meaning, expected = options.line(text, input:is_unterminated()), options.expected or expected
    end
    if meaning == nil then
      if reason == "unknown" then
        input:line() -- the scanner had put it back
      end
      input:reject(text, expected, builder)
      scanner:drop()
    elseif type(meaning) ~= "table" then
      scanner:frame(text, meaning or nil)
    elseif meaning.header then
      local cost, time = meaning.cost or {}, meaning.time or {}
      scanner:header(
        text,
        meaning.metric or 1,
        builder:labels(meaning.labels),
        meaning.frame,
        cost[1],
        cost[2],
        time[1],
        time[2],
        table.unpack(meaning.varying or {})
      )
    elseif meaning.frame then
      scanner:frame(text, meaning.frame, true)
    else
      scanner:source_line(text, meaning.file, meaning.line)
    end
  end
  -- Where samples differ in cost, their mean (weighted by cost) gives the same sampling error.
  for index, metric in ipairs(builder.metrics) do
    if metric.kind == "sampled" and not metric.period then
      metric.period = scanner:period(index)
    end
  end
  local all, at_limit, leaf_only = scanner:stacks()
  return { all = all, at_limit = at_limit, leaf_only = leaf_only }
end
