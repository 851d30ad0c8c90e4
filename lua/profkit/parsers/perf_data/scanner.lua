--- Drives the scanner in csrc/formats/perf_data/, which is the loop over perf.data's samples.

local core = require "profkit.core"

local STOPS_PER_TICK = 4096

---All but the first give their answers to the scanner.
---@class profkit.PerfDataAnswers
---@field record fun(record: string, time: integer)
---@field event fun(event: integer)
---@field thread fun(thread: integer, pid: integer, tid: integer, cpu: integer, activity: integer, waker: integer)
---@field address fun(address: integer, object: integer, offset: integer)
---@field rule fun(address: integer, object: integer, offset: integer)

---@class profkit.PerfDataOptions
---@field stop? integer where the records end, if before the end of the input
---@field types integer[] of the kernel's records to ask about
---@field truncated integer the function at the root of stacks that are cut off

---@param input profkit.Input
---@param builder profkit.Builder
---@param options profkit.PerfDataOptions
---@return profkit.core.PerfData scanner
---@return fun(answers: profkit.PerfDataAnswers) run
return function(input, builder, options)
  if ("I2"):pack(1) ~= "\1\0" then
    input:fail "perf.data is read only on little-endian machines; turn it into text with perf script"
  end
  builder:take_shape "stacks"
  local wanted = 0
  for _, type in ipairs(options.types) do
    wanted = wanted | 1 << type
  end
  local scanner =
    core.perf_data(input.stream, builder.store, options.stop or -1, wanted, options.truncated)
  return scanner,
    function(answers)
      for count = 1, math.maxinteger do
        local reason, subject, a, b, c, d, e = scanner:run()
        if reason == "ended" then
          return
        elseif reason == "malformed" then
          input:fail "the file is damaged: a sample does not have the fields of any of its events"
        elseif reason ~= "paused" then
          answers[reason](subject, a, b, c, d, e)
        end
        if reason == "paused" or count % STOPS_PER_TICK == 0 then
          input:tick()
          input:check_memory()
        end
      end
    end
end
