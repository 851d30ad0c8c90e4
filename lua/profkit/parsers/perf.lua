--- The text that `perf script` prints: a header for each sample, then its frames, leaf first.
--- perf/grammar.lua describes the lines, and perf/samples.lua turns them into a profile.

local module = ...
local first_sample = require(module .. ".first_sample")

---@param head string
---@return boolean
local function is_raw(head)
  return (head:find "^PERFILE2" or head:find "^2ELIFREP") ~= nil
end

---@type profkit.Parser
local perf = { about = "the text that `perf script` prints" }

function perf.detect(head)
  local start = first_sample(head)
  return start and start.is_sure
end

function perf.parse(input)
  local head = input:peek(64 * 1024)
  if is_raw(head) then
    local message = "this is perf's raw data; leave out --parser, or turn it into text with: perf script -i %s > profile.perf"
      .. " (for source files and lines, add -F +srcline --full-source-path)"
    return nil, message:format(input.name)
  end
  return require(module .. ".samples")(input, first_sample(head))
end

return perf
