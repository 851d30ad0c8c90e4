--- profkit record COMMAND...: what is recorded in a process of its own, once or with --runs.

local arguments = require "profkit.cli.arguments"
local commands = require "profkit.cli.commands"
local console = require "profkit.cli.console"
local core = require "profkit.core"
local declared = require "profkit.base.options"
local filter_steps = require "profkit.cli.filter_steps"
local output = require "profkit.cli.output"
local pk = require "profkit"
local settings = require "profkit.record.settings"
local util = require "profkit.base.util"

local NOT_WRITTEN, INTERRUPTED = 2, 130

local record_command = {}

---Filters a profile and reports on it. The run is over, so a filter's mistake must not lose it.
---@param values table
---@param profile profkit.Profile
---@param target string|file*
---@param options table
function record_command.report(values, profile, target, options)
  local is_filtered, result = pcall(filter_steps.filtered, profile, values)
  options = util.merged(options, declared.values_for(values, arguments.LAYOUT))
  output(is_filtered and result or profile, target, options)
  if not is_filtered then
    util.raise("%s; the profile was written without filters", result)
  end
end

---Where the report on a single run goes, and which it is. A mistake raises now, before the run.
---@param values table
---@return string|file* target
---@return string report
function record_command.destination(values)
  local path = values.output ~= "-" and values.output or nil
  local options = settings.resolve { output = path, report = values.report }
  local stream = values.output and io.stdout or io.stderr
  return path and settings.output_path(options.output) or stream, options.report or "summary"
end

---Delivers a run's profile. A failure to do so does not hide the program's own.
---@param recorded { status: integer, profile?: profkit.Profile, problem?: string }
---@param values table
---@param target string|file*
---@param report string
---@return integer status
function record_command.conclude(recorded, values, target, report)
  local profile, problem = recorded.profile, recorded.problem
  if profile and profile.total == 0 and not profile.warnings[1] then
    profile = profile:with_warning "the program ended before anything was measured"
  end
  if profile then
    -- The run is over, so a wrong metric must not lose it.
    local chosen, unknown = util.attempt(profile.use, profile, values.metric or profile.metric)
    local _, unwritten =
      util.attempt(record_command.report, values, chosen or profile, target, { report = report })
    problem = unwritten or unknown
  end
  if problem then
    console.say(problem)
  end
  return problem and recorded.status == 0 and NOT_WRITTEN or recorded.status
end

---@param words string[]
---@param values table
---@return integer status the program's
function record_command.once(words, values)
  local command, target, report = commands.new(words, values), record_command.destination(values)
  if command.program.name:find "^lua[%d.]*$" or command.program.name == "luajit" then
    console.warn { "this profiles the interpreter's C; for Lua functions, name only the script" }
  end
  return record_command.conclude(command:record {}, values, target, report)
end

---Runs from two builds in one directory would be taken for runs of one.
---@param directory string?
local function prepare_directory(directory)
  if not directory or directory == "-" then
    util.raise "--runs needs a directory for them: name one with -o"
  elseif not pk.system.inspect(directory) then
    local created, problem = core.directories.create(directory)
    return created or util.raise("cannot make the directory %s", problem)
  elseif pk.system.inspect(directory) ~= "directory" then
    util.raise("%s is a file, and --runs needs a directory", directory)
  end
  for _, name in ipairs(core.list_directory(directory)) do
    if not name:find "^%." then
      util.raise("%s is not empty; remove it, or name another directory", directory)
    end
  end
end

---Stops at the first run that fails, which is not kept: it would pass for a fast one.
---@param words string[]
---@param values table
---@return integer status
function record_command.repeatedly(words, values)
  local command, count = commands.new(words, values), assert(commands.runs(values))
  if values.report then
    util.raise "--runs saves whole profiles, so does not go with --report"
  end
  prepare_directory(values.output)
  local name = ("%%s/run-%%0%dd.profkit"):format(#tostring(count))
  for run = 1, count do
    local recorded = command:record {}
    if recorded.status ~= 0 or recorded.was_signalled then
      local message = "run %d of %d ended with the status %d, and was not kept"
      console.say(message:format(run, count, recorded.status))
      return recorded.status ~= 0 and recorded.status or INTERRUPTED
    end
    local status =
      record_command.conclude(recorded, values, name:format(values.output, run), "profkit")
    if status ~= 0 then
      return status
    end
  end
  console.say(("wrote %s to %s"):format(pk.text.plural(count, "run"), values.output))
  return 0
end

return record_command
