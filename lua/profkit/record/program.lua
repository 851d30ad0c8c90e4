--- Records a whole program, for the command and for profkit.auto. Unlike the library, this prints.

local Recorder = require "profkit.record.recorder"
local console = require "profkit.cli.console"
local core = require "profkit.core"
local output = require "profkit.cli.output"
local util = require "profkit.util"

local program = {}

local FAILED, NOT_WRITTEN, INTERRUPTED = 1, 2, 130

local last_complaint

---A recording that ended early has already said what went wrong.
---@param message string
local function complain(message)
  if message ~= last_complaint then
    console.say(message)
  end
  last_complaint = message
end

---@param given profkit.RecordOptions
---@param script string?
---@param waits_for_script boolean?
---@return profkit.Recorder
local function new_recorder(given, script, waits_for_script)
  local to_stdout = given.output == "-"
  local path, cpath = package.path, package.cpath
  local function deliver(profile, options)
    -- A report may load its parts only now, and the program may have changed the paths.
    local their_path, their_cpath = package.path, package.cpath
    package.path, package.cpath = path, cpath
    io.stdout:flush()
    local target = options.output or to_stdout and io.stdout or io.stderr
    local written, problem =
      pcall(output, profile, target, { report = options.report or "summary" })
    package.path, package.cpath = their_path, their_cpath
    return written or nil, problem
  end
  local options = util.merged(given)
  options.output = not to_stdout and given.output or nil
  return Recorder.new(options, {
    source = script,
    deliver = deliver,
    complain = complain,
    waits_for_script = waits_for_script,
  })
end

---Records from now, or from the start of the interpreter's script, until the program ends.
---@param options profkit.RecordOptions
---@param script string?
---@param waits_for_script boolean
function program.attach(options, script, waits_for_script)
  new_recorder(options, script, waits_for_script):start()
end

---An error as the interpreter would show it, without the frames that are under the script.
---@param problem any
---@return string
local function explain(problem)
  local is_text = type(problem) == "string" or type(problem) == "number"
  if
    util.is_interrupt(problem) or not is_text and (debug.getmetatable(problem) or {}).__tostring
  then
    return tostring(problem)
  end
  local message = is_text and problem or ("(error object is a %s value)"):format(type(problem))
  local traceback = debug.traceback(tostring(message), 2)
  return traceback:match "^(.*)\n\t%[C%]: in function 'profkit%.core%.enter'" or traceback
end

---Runs and records a script. Gives the status to exit with.
---@param options profkit.RecordOptions
---@param script string
---@param arguments string[]
---@return integer
function program.run(options, script, arguments)
  local recorder = new_recorder(options, script)
  local chunk, unloadable = loadfile(script ~= "-" and script or nil)
  if not chunk then
    error(unloadable, 0)
  end
  recorder:start()
  local finished, problem = xpcall(core.enter, explain, chunk, table.unpack(arguments))
  local status = finished and 0 or util.is_interrupt(problem) and INTERRUPTED or FAILED
  if status == FAILED then
    io.stdout:flush()
    io.stderr:write("profkit: ", tostring(problem), "\n")
  end
  local profile, unwritten = recorder:stop()
  if not profile then
    complain(unwritten --[[@as string]])
  end
  return not profile and status == 0 and NOT_WRITTEN or status
end

return program
