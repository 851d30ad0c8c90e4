--- Records any command: chooses one of `pk.profilers`, runs it in a private directory, and reads the
--- files that it leaves there.

local Builder = require "profkit.model.builder"
local core = require "profkit.core"
local executable = require "profkit.record.executable"
local load = require "profkit.read.load"
local merge = require "profkit.read.merge"
local private = require "profkit.base.private"
local processes = require "profkit.record.processes"
local registries = require "profkit.base.registry"
local system = require "profkit.base.system"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---What a profiler is asked to do.
---@class profkit.Run
---@field command string[] the program and its arguments
---@field program profkit.Program
---@field measure "cpu"|"wall"|"alloc"|"heap"|"trace"
---@field rate? number
---@field interval? integer
---@field directory string private, and removed afterwards
---@field has_libdw boolean whether this build of profkit reads binaries
---@field tool? string the path of the entry's `tool`

---How a profiler does it.
---@class profkit.RunPlan
---@field command? (string|number)[] by default the run's own
---@field environment? table<string, string|number> variables to add
---@field write? table<string, string> files to put in the directory first, by name
---@field attach? fun(pid: integer|string): (string|number)[] a second command, which watches the first
---@field echoes? boolean that one copies its input once it is ready, and ends when its input does
---@field after? string[] a command that makes the files readable

---@class profkit.RecordedRun
---@field status integer the program's
---@field elapsed number seconds
---@field was_signalled boolean profkit got a signal meanwhile, such as Ctrl-C
---@field profile? profkit.Profile
---@field problem? string why there is none

---@class profkit.CommandOptions
---@field measure "cpu"|"wall"|"alloc"|"heap"|"trace"
---@field with? string|profkit.Profiler
---@field rate? number
---@field interval? integer
---@field load? profkit.LoadOptions
---@field say fun(message: string)

---A command, and the profilers that may yet record it, best first.
---@class profkit.Command
---@field text string as it would be typed
---@field words string[]
---@field program profkit.Program
---@field private options profkit.CommandOptions
---@field private choices { name: string, entry: profkit.Profiler }[]
---@field private obstacles string[] why earlier choices were dropped
---@field private is_announced boolean
local Command = {}
Command.__index = Command

local FLAGS = {
  cpu = "--clock cpu",
  wall = "--clock wall",
  alloc = "--mode alloc",
  heap = "--mode heap",
  trace = "--mode trace",
}

---@param program profkit.Program
---@param options profkit.CommandOptions
---@return { name: string, entry: profkit.Profiler }[]
local function choices_for(program, options)
  local with, choices = options.with, {}
  if type(with) == "table" then
    return { { name = "lua", entry = with } }
  elseif with then
    local entry = registries.get("profilers", with)
    local measures = entry.measures or { "cpu" }
    if not util.set(measures)[options.measure] then
      local flags = util.map(measures, function(measure)
        return FLAGS[measure]
      end)
      local message = "%s does not record with %s, only with %s"
      util.raise(message, with, FLAGS[options.measure], table.concat(flags, " or "))
    end
    return { { name = with, entry = entry } }
  end
  for name, entry in pairs(registries.profilers) do
    local can_measure = util.set(entry.measures or { "cpu" })[options.measure]
    if can_measure and entry.serves and entry.serves(program) then
      table.insert(choices, { name = name, entry = entry })
    end
  end
  for _, problem in ipairs(registries.broken "profilers") do
    options.say(problem)
  end
  if not choices[1] then
    local advice = options.measure == "heap" and ", which is for Lua and Node; try --mode alloc"
      or ""
    util.raise("no profiler records %s with %s%s", program.name, FLAGS[options.measure], advice)
  end
  return choices
end

---@param words string[]
---@param program profkit.Program the one that does the work
---@param options profkit.CommandOptions
---@param name string? by default the words
---@return profkit.Command
function Command.new(words, program, options, name)
  return setmetatable({
    text = name or util.to_shell(words),
    words = words,
    program = program,
    options = options,
    choices = choices_for(program, options),
    obstacles = {},
  }, Command)
end

---@param message string
---@param advice string?
---@return string
local function with_advice(message, advice)
  return advice and message .. "; " .. advice or message
end

---Its path is absolute, as the program may change its own directory.
---@return string
local function private_directory()
  local parent = (os.getenv "TMPDIR" or ""):match ".+" or "/tmp"
  local path, problem =
    core.directories.create_temporary(select(3, system.inspect(parent)) or parent)
  if not path then
    util.raise("cannot make a temporary directory in %s (see TMPDIR): %s", parent, problem)
  end
  return path --[[@as string]]
end

---@private
---@param plan profkit.RunPlan
function Command:announce(plan)
  if self.is_announced then
    return
  end
  self.is_announced = true
  for _, obstacle in ipairs(self.obstacles) do
    self.options.say(obstacle)
  end
  local words = util.map(util.sorted_keys(plan.environment or {}), function(name)
    return name .. "=" .. util.to_shell { tostring(plan.environment[name]) }
  end)
  table.insert(words, util.to_shell(util.map(plan.command, tostring)))
  if plan.attach then
    table.insert(words, "& " .. util.to_shell(util.map(plan.attach "PID", tostring)))
  end
  self.options.say(("recording with %s: %s"):format(self.choices[1].name, table.concat(words, " ")))
end

---What reports call a command. They would take one that starts with a slash for a single path.
---@param line string
---@return string
local function source_of(line)
  return (line:gsub("%S+", private.file_name))
end

---The profile of a run that was too short to be measured.
---@private
---@return profkit.Profile
function Command:nothing()
  local profile = assert(Builder.new({ metrics = { { name = "samples" } } }):finish())
  return profile:_with { source = source_of(self.text), sources = { self.text } }
end

---The sum of the files that a profiler left. Nothing, if it left none.
---@private
---@param entry profkit.Profiler
---@param run profkit.Run
---@param plan profkit.RunPlan
---@return profkit.Profile?
function Command:read(entry, run, plan)
  if plan.after then
    assert(system.run(plan.after))
  end
  local names = util.filter(core.list_directory(run.directory), function(name)
    local is_file = system.inspect(run.directory .. "/" .. name) == "file"
    return is_file and name:find(entry.files or "") and not (plan.write or {})[name]
  end)
  table.sort(names, core.precedes)
  local options, at = util.merged(self.options.load, { name = "the recording" }), 0
  local function next_profile()
    at = at + 1
    if not names[at] then
      return nil
    end
    local profile, problem, cause = load.recording(run.directory .. "/" .. names[at], options)
    return profile or cause ~= "empty" and error(problem, 0) or next_profile()
  end
  local profile = next_profile()
  local second = profile and next_profile()
  if second then
    local waiting = { second, profile }
    local sum, problem = merge(function()
      return table.remove(waiting) or next_profile()
    end)
    profile = sum or error(problem, 0)
  end
  if not profile then
    return names[1] and self:nothing() or nil
  end
  for _, metric in ipairs(run.measure == "wall" and profile.metrics or {}) do
    profile = metric.name == "wall" and profile:use "wall" or profile
  end
  profile = entry.finish and entry.finish(profile, run) or profile
  -- The profiler's own idea of the command has its flags and temporary files.
  return profile:_with {
    source = source_of(self.text),
    sources = { self.text },
    command = self.text,
    recorded = os.time(),
  }
end

---@private
---@param name string
---@param entry profkit.Profiler
---@param streams profkit.Streams
---@return profkit.RecordedRun? recorded nothing, if the program was not started
---@return string? obstacle
function Command:try(name, entry, streams)
  local tool = entry.tool and executable.on_path(entry.tool)
  if entry.tool and not tool then
    return nil, with_advice(entry.tool .. " is not installed", entry.missing)
  end
  local run = { command = self.words, program = self.program, measure = self.options.measure }
  for _, option in ipairs { "rate", "interval" } do
    if self.options[option] and not entry[option] then
      util.raise("--%s does not apply to %s", option, name)
    end
    run[option] = self.options[option] or entry[option]
  end
  local is_kept = false
  local _ <close> = util.deferred(function()
    if run.directory and not is_kept then
      core.directories.remove(run.directory)
    end
  end)
  run.tool, run.directory, run.has_libdw = tool, private_directory(), core.open_elf ~= nil
  local plan, refusal = entry.plan(run)
  if not plan then
    return nil, refusal
  end
  plan = util.merged({ command = run.command }, plan)
  for file_name, content in pairs(plan.write or {}) do
    local file = assert(io.open(run.directory .. "/" .. file_name, "wb"))
    assert(file:write(content))
    assert(file:close())
  end
  local ending = processes.run(plan, streams, function()
    self:announce(plan)
  end)
  local said = ending.complaint and (" (%s)"):format(text.shorten(ending.complaint, 200)) or ""
  if not ending.status then
    return nil, with_advice(("%s may not record%s"):format(name, said), entry.refused)
  end
  local profile, problem = util.attempt(self.read, self, entry, run, plan)
  if problem then
    is_kept, problem = true, ("%s; the recording is kept in %s"):format(problem, run.directory)
  elseif not profile then
    problem = with_advice(("%s left no recording%s"):format(name, said), entry.refused)
    if ending.was_attaching then
      profile, problem = self:nothing():with_warning(problem), nil
    end
  end
  return { status = ending.status, elapsed = ending.elapsed, profile = profile, problem = problem }
end

---Runs the command once. Raises if no profiler will start it.
---@param streams profkit.Streams
---@return profkit.RecordedRun
function Command:record(streams)
  local _ <close> = processes.handle_signals()
  while true do
    local choice = self.choices[1] or error(table.concat(self.obstacles, ". "), 0)
    local recorded, obstacle = self:try(choice.name, choice.entry, streams)
    if recorded then
      recorded.was_signalled = core.process.handle_signals(false)
      self.choices = { choice } -- the runs of two profilers could not be compared
      return recorded
    end
    table.insert(self.obstacles, obstacle or choice.name .. " cannot record this")
    table.remove(self.choices, 1)
  end
end

return Command
