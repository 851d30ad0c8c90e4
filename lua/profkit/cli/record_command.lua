--- profkit record COMMAND...: what is recorded in a process of its own, once or with --runs.

local commands = require "profkit.cli.commands"
local console = require "profkit.cli.console"
local core = require "profkit.core"
local pk = require "profkit"
local settings = require "profkit.record.settings"
local util = require "profkit.base.util"

local NOT_WRITTEN, INTERRUPTED = 2, 130

local record_command = {}

---Delivers a run's profile. A failure to do so does not hide the program's own.
---@param recorded profkit.RecordedRun
---@param values table
---@param deliver fun(profile: profkit.Profile)
---@return integer status
local function conclude(recorded, values, deliver)
  local profile, problem = recorded.profile, recorded.problem
  if profile and profile.total == 0 and not profile.warnings[1] then
    profile = profile:with_warning "the program ended before anything was measured"
  end
  if profile then
    -- The run is over, so a wrong metric must not lose it.
    local chosen, unknown = util.attempt(profile.use, profile, values.metric or profile.metric)
    local _, unwritten = util.attempt(deliver, chosen or profile)
    problem = unwritten or unknown
  end
  if problem then
    console.say(problem)
  end
  return problem and recorded.status == 0 and NOT_WRITTEN or recorded.status
end

---@param words string[]
---@param values table
---@param report fun(profile: profkit.Profile, target: string|file*, options: table)
---@return integer status the program's
function record_command.once(words, values, report)
  local command, is_file = commands.new(words, values), values.output and values.output ~= "-"
  local options =
    settings.resolve { output = is_file and values.output or nil, report = values.report }
  local target = options.output and settings.output_path(options.output)
    or values.output and io.stdout
    or io.stderr
  if command.program.name:find "^lua[%d.]*$" or command.program.name == "luajit" then
    console.warn { "this profiles the interpreter's C; for Lua functions, name only the script" }
  end
  return conclude(command:record {}, values, function(profile)
    report(profile, target, { report = options.report or "summary" })
  end)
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
---@param report fun(profile: profkit.Profile, target: string|file*, options: table)
---@return integer status
function record_command.repeatedly(words, values, report)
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
    local status = conclude(recorded, values, function(profile)
      report(profile, name:format(values.output, run), { report = "profkit" })
    end)
    if status ~= 0 then
      return status
    end
  end
  console.say(("wrote %s to %s"):format(pk.text.plural(count, "run"), values.output))
  return 0
end

return record_command
