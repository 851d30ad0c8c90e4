--- input:scan_lines: lines that repeat, as columns of what they mean.

local core = require "profkit.core"

---Iterates over the rest of the input, a block of lines at a time. `read` gives the integer that a
---line means, and is not asked about it again. For nil there is no cell, and it is asked each time.
---For nil and true, the block also ends at that line.
---@param input profkit.Input
---@param read fun(line: string): integer?, boolean?
---@return fun(): profkit.Column? # each is closed when the next is read
---@return nil
---@return nil
---@return any source for the loop to close
return function(input, read)
  local source, block, has_ended = core.line_source(input.stream), nil, false
  local function next_block()
    do
      local _ <close> = block
    end
    block = nil
    if not has_ended then
      block, has_ended = source:next(read)
      input:tick()
      input:check_memory()
    end
    return block
  end
  return next_block, nil, nil, source
end
