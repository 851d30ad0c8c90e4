--- Runs a program as a profiler's plan says: under the profiler, or with it attached from outside.
--- Either way the program is our own child, and keeps its streams, its signals and its status.

local process = require("profkit.core").process
local system = require "profkit.base.system"
local temporary = require "profkit.base.temporary"
local util = require "profkit.base.util"

---@class profkit.Streams
---@field input? file* by default each is profkit's own
---@field output? file*
---@field errors? file*

---@class profkit.Ending
---@field status? integer the program's; nothing if the profiler refused before it started
---@field elapsed? number seconds
---@field was_attaching? boolean the program ended before such a profiler had given up
---@field complaint? string what an attached profiler said, which explains any failure

local processes = {}

-- A profiler that attaches to a running interpreter fails until that has started up.
local MAX_ATTEMPTS = 20
local MAX_COMPLAINT = 2000

---The end of what a process wrote to a file, on one line.
---@param log file*
---@return string
function processes.last_words(log)
  log:seek("set", math.max(log:seek "end" - MAX_COMPLAINT, 0))
  return (log:read("a"):gsub("%s+", " "):match "^ ?(.-) ?$")
end

---Passes the signals that would end profkit on to the program that it runs, or with none raises an
---error, until the result's `<close>` variable goes out of scope.
---@return table
function processes.handle_signals()
  process.handle_signals(true)
  return util.deferred(function()
    process.handle_signals(false)
  end)
end

---The process of a profiler that attaches to the program.
---@class profkit.Attached
---@field id? integer
---@field log file*
---@field input file* closing this ends one that `echoes`
---@field is_ready boolean
local Attached = {}
Attached.__index = Attached

---@param plan profkit.RunPlan
---@param program integer
---@return profkit.Attached
function Attached.start(plan, program)
  local log = temporary()
  local their_input <close>, input = process.pipe()
  local output <close>, their_output = process.pipe()
  assert(their_input and output, "cannot make a pipe")
  assert(input:write("\n"):flush())
  local words = util.map(plan.attach(program), tostring)
  local id =
    assert(process.start(words, {}, false, their_input, plan.echoes and their_output or log, log))
  their_output:close()
  local is_ready = not plan.echoes or output:read(1) ~= nil
  return setmetatable({ id = id, log = log, input = input, is_ready = is_ready }, Attached)
end

---Asks it to write its recording, and waits for that.
---@param plan profkit.RunPlan
---@return string said
function Attached:finish(plan)
  self.input:close()
  if self.id then
    if not plan.echoes then
      process.signal(self.id, "interrupt")
    end
    process.wait(self.id)
    self.id = nil
  end
  return processes.last_words(self.log)
end

---@param plan profkit.RunPlan
---@param streams profkit.Streams
---@param on_start fun() called once the profiler has agreed, just before the program starts
---@return profkit.Ending
function processes.run(plan, streams, on_start)
  local variables = util.map(util.sorted_keys(plan.environment or {}), function(name)
    return name .. "=" .. plan.environment[name]
  end)
  local program, attached
  local _ <close> = util.deferred(function()
    for _, id in pairs { program, attached and attached.id } do
      process.signal(id, "kill")
      process.wait(id)
    end
  end)
  local words = util.map(plan.command, tostring)
  program =
    assert(process.start(words, variables, true, streams.input, streams.output, streams.errors))
  attached = plan.echoes and Attached.start(plan, program) or nil
  if attached and not attached.is_ready then
    return { complaint = attached:finish(plan) }
  end
  on_start()
  local started, attempts, earlier = system.now(), 1, nil
  process.signal(program, "begin")
  attached = attached or plan.attach and Attached.start(plan, program)
  while true do
    local id, status = assert(process.wait())
    if id == program then
      local elapsed = system.now() - started
      program = nil
      local said = attached and attached:finish(plan)
      return {
        status = status,
        elapsed = elapsed,
        was_attaching = attached and not plan.echoes and attempts < MAX_ATTEMPTS,
        complaint = said ~= "" and said or earlier,
      }
    elseif attached and id == attached.id then
      attached.id = nil
      if status ~= 0 and not plan.echoes and attempts < MAX_ATTEMPTS then
        earlier, attempts = attached:finish(plan), attempts + 1
        attached = Attached.start(plan, program)
      end
    end
  end
end

return processes
