--- Records a whole program, for the command and for profkit.auto. They supply the printing.

local Environment = require "profkit.record.environment"
local Recorder = require "profkit.record.recorder"
local core = require "profkit.core"
local settings = require "profkit.record.settings"
local util = require "profkit.base.util"

---@class profkit.Printer
---@field say fun(message: string)
---@field report fun(profile: profkit.Profile, target: string|file*, options: table) raises on failure
---@field name? string what the script's errors start with, if not "profkit"

local program = {}

-- These are used after the script, which may have replaced them.
local type, tostring, rawget, exit = type, tostring, rawget, os.exit
local get_metatable, traceback = debug.getmetatable, debug.traceback
local get_info, get_local = debug.getinfo, debug.getlocal

local FAILED, NOT_WRITTEN, INTERRUPTED = 1, 2, 130
local MAX_LEVELS = 200

---The values of the local variables of the innermost calls, above the error handler.
---@return table
local function locals_at_error()
  local values, level = {}, 3
  while level < MAX_LEVELS and get_info(level, "") do
    local index = 1
    while (get_local(level, index) or "(temporary)") ~= "(temporary)" do
      local _, value = get_local(level, index)
      values[#values + 1], index = value, index + 1
    end
    level = level + 1
  end
  return values
end

---@param given profkit.RecordOptions
---@param script string?
---@param printer profkit.Printer
---@return profkit.Recorder
---@return profkit.Supervisor
---@return fun()|false walk_heap
local function new_recorder(given, script, printer)
  local options, to_stdout, last_complaint = util.merged(given), given.output == "-", nil
  if to_stdout then
    options.output = nil
  end
  local supervisor = { source = script }
  function supervisor.deliver(profile, resolved)
    io.stdout:flush()
    local stream = to_stdout and io.stdout or io.stderr
    local target = resolved.output and settings.output_path(resolved.output) or stream
    return pcall(printer.report, profile, target, { report = resolved.report or "summary" })
  end
  function supervisor.complain(message)
    if message ~= last_complaint then -- a recording that ended early has said it already
      printer.say(message)
    end
    last_complaint = message
  end
  local walk_heap = options.mode == "heap"
    and require("profkit.record.heap").supervise(options, supervisor)
  return Recorder.new(options, supervisor), supervisor, walk_heap
end

---Records from now, or from the start of the interpreter's script, until the program ends.
---@param options profkit.RecordOptions
---@param script string?
---@param printer profkit.Printer
---@param waits_for_script boolean
function program.attach(options, script, printer, waits_for_script)
  local recorder, supervisor = new_recorder(options, script, printer)
  supervisor.waits_for_script = waits_for_script
  recorder:start()
end

---Runs and records a script, then ends the process with the script's status.
---@param options profkit.RecordOptions
---@param script string
---@param printer profkit.Printer
---@param arguments string[]
---@param code string? the script itself, which `script` then only names
function program.run(options, script, printer, arguments, code)
  local recorder, supervisor, walk_heap = new_recorder(options, script, printer)
  local chunk, unloadable
  if code then
    supervisor.code = code
    chunk, unloadable = load(code, "=" .. script, "t")
  else
    chunk, unloadable = loadfile(script ~= "-" and script or nil)
  end
  if not chunk then
    error(unloadable, 0)
  end
  local environment, raised = Environment.save(), nil

  local function start()
    recorder:start()
  end

  ---Words an error as the interpreter does.
  local function handler(problem)
    raised = problem
    if options.mode == "alloc" then -- what they hold was alive when the script ended
      supervisor.held = locals_at_error()
    elseif walk_heap then
      walk_heap()
    end
    if type(problem) ~= "string" and type(problem) ~= "number" then
      if rawget(get_metatable(problem) or {}, "__tostring") then
        return tostring(problem)
      end
      problem = "(error object is a " .. type(problem) .. " value)"
    end
    return (traceback(problem .. "", 2))
  end

  local function conclude(finished, message)
    local status = 0
    if not finished and util.is_interrupt(raised) then
      status = INTERRUPTED
    elseif not finished then
      status = FAILED
      io.stdout:flush()
      io.stderr:write(printer.name or "profkit", ": ", tostring(message), "\n")
    end
    local profile, unwritten = recorder:stop()
    if not profile then
      supervisor.complain(unwritten --[[@as string]])
      return status == 0 and NOT_WRITTEN or status
    end
    return status
  end

  core.run_as_main(start, handler, function(finished, message)
    if walk_heap then
      walk_heap()
    end
    exit(environment:call(conclude, finished, message), true) -- closing runs the script's finalizers
  end, chunk, table.unpack(arguments))
end

return program
