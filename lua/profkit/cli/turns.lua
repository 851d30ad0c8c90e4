--- --base-run and --new-run: records two commands in turns, until there are enough runs.

local commands = require "profkit.cli.commands"
local console = require "profkit.cli.console"
local declared = require "profkit.base.options"
local filter_steps = require "profkit.cli.filter_steps"
local pk = require "profkit"
local processes = require "profkit.record.processes"
local settings = require "profkit.record.settings"
local statistics = require "profkit.compare.statistics"
local stopping = require "profkit.compare.stopping"
local temporary = require "profkit.base.temporary"
local util = require "profkit.base.util"

local turns = {}

local LEAST_RUNS = 2 -- with fewer, the noise is unknown

---@type table<string, profkit.Option>
turns.options = {
  base_run = { argument = "'COMMAND'", about = "a shell command to record, in place of --base" },
  new_run = { argument = "'COMMAND'", about = "likewise for --new" },
  runs = { argument = "N", about = "this many a side, and not until the verdict is settled" },
  time_limit = {
    argument = "SECONDS",
    default = 60,
    about = "after which no more runs are started",
  },
  with = commands.options.with,
  mode = { argument = "MODE", about = "what to record, as for profkit record" },
  clock = { argument = "CLOCK", about = "likewise", choices = settings.declared.clock.choices },
  rate = { argument = "HZ", about = "samples in a second" },
}

---@class profkit.SideRuns
---@field base profkit.Profile[]
---@field new profkit.Profile[]
---@field elapsed? { base?: number, new: number } the mean in seconds, if the runs were made now
---@field notes string[] the elapsed times in words, and then any doubt

---Whether a run has cost in its default metric or in the one to compare. Either is enough, because a
---metric such as leaked bytes may rightly be 0.
---@param profile profkit.Profile
---@param metric string? the one to compare, or "calls"
---@return boolean
local function has_measured(profile, metric)
  return profile.total ~= 0
    or metric == "calls" -- the comparison refuses a run that has no counts
    or metric ~= nil and profile:use(metric).total ~= 0
end

---One run, with no input, and its output discarded. Any failure is an error.
---@param command profkit.Command
---@param side string
---@param metric string? the one to compare
---@return profkit.Profile
---@return number elapsed
local function record(command, side, metric)
  local nothing <close> = assert(io.open("/dev/null", "r+"))
  local log <close> = temporary()
  local recorded = command:record { input = nothing, output = nothing, errors = log }
  if recorded.was_signalled then
    error("interrupted!", 0)
  elseif recorded.status ~= 0 then
    local said = processes.last_words(log)
    local message = "the %s command failed with the status %d: %s%s"
    util.raise(
      message,
      side,
      recorded.status,
      command.text,
      said ~= "" and "; it said: " .. said or ""
    )
  elseif recorded.profile and not has_measured(recorded.profile, metric) then
    console.warn(recorded.profile.warnings)
    util.raise(
      "the %s command ended before anything was measured; give it more work: %s",
      side,
      command.text
    )
  end
  return recorded.profile or error(recorded.problem, 0), recorded.elapsed
end

---Every run tends to have the same warnings, with other figures. One of each is enough.
---@param profile profkit.Profile
---@param seen table<string, true>
---@return profkit.Profile
local function without_repeated_warnings(profile, seen)
  local warnings = util.filter(profile.warnings, function(warning)
    local wording = warning:gsub("[%d.,]+", ""):gsub("s%f[%A]", "")
    local is_new = not seen[wording]
    seen[wording] = true
    return is_new
  end)
  return profile:_with { warnings = warnings }
end

---@param times table<string, number[]> by side
---@param names string[] of the sides
---@return table<string, number> means
---@return string note with each mean and the standard deviation of a run, as in "base 1.20 s ±12 ms"
local function describe_times(times, names)
  local means, parts = {}, {}
  for i, side in ipairs(names) do
    local count = #times[side]
    local mean, squares = statistics.mean(times[side], 1, count)
    local spread = count > 1 and " ±" .. pk.units.format(math.sqrt(squares / (count - 1)), "s")
    means[side], parts[i] = mean, ("%s %s%s"):format(side, pk.units.format(mean, "s"), spread or "")
  end
  return means, ("Elapsed time of a run, under the profiler: %s."):format(table.concat(parts, ", "))
end

---Whether the command line asks for runs to be made. Raises if its flags for that do not fit together.
---@param values table
---@param needs_base boolean
---@return boolean
function turns.are_wanted(values, needs_base)
  if not (values.base_run or values.new_run) then
    local stray = util.sorted_keys(declared.values_for(values, turns.options))[1]
    if stray then
      util.raise("%s goes with --base-run and --new-run", declared.flag_for(stray))
    end
    return false
  elseif values.files[1] or values.base[1] or values.new[1] then
    util.raise "give either files or commands; a command with spaces goes in quotes"
  elseif not values.new_run or needs_base and not values.base_run then
    util.raise("%s is missing", values.new_run and "--base-run" or "--new-run")
  elseif values.base_run and not needs_base then
    util.raise "--base-run needs --max-increase PERCENT"
  elseif values.runs and values.time_limit then
    util.raise "give either --runs or --time-limit"
  end
  return true
end

---Makes the runs, and filters them.
---@param values table
---@param comparing table the options of the comparison
---@param allowance number? that of a check, in percent
---@return profkit.SideRuns
function turns.take(values, comparing, allowance)
  local function prepare(profile, side)
    profile = values.metric[1] and profile:use(values.metric[1]) or profile
    return filter_steps.filtered(profile, values, side)
  end
  local function is_settled(runs)
    if not runs.base[1] then
      return true -- a budget makes no allowance for noise
    end
    local diff, problem = pk.diff(runs.base, runs.new, comparing)
    return stopping.is_settled(diff or error(problem, 0), allowance)
  end
  local wanted, metric = commands.runs(values), values.metric[1] or comparing.metric
  local given = { time_limit = values.time_limit }
  local limit = declared.resolve("--time-limit", turns.options, given).time_limit
  local names, command = values.base_run and { "base", "new" } or { "new" }, {}
  local recording = util.merged(values)
  recording.metric, recording.output = nil, nil
  for _, side in ipairs(names) do
    command[side] = commands.from_shell(values[side .. "_run"], recording)
  end
  for _, side in ipairs(names) do
    console.progress("warming up: " .. command[side].text, nil, side)
    prepare(record(command[side], side, metric), side) -- a wrong filter or metric shows now
  end
  local result = { base = {}, new = {}, notes = {} }
  local times, warned, started = { base = {}, new = {} }, {}, pk.system.now()
  for round = 1, wanted or math.maxinteger do
    for turn = 1, #names do
      -- Each goes first in every other round, so that a drift in the machine's speed favours neither.
      local side = names[(round + turn) % #names + 1]
      local share = wanted and (round - 1) / wanted or (pk.system.now() - started) / limit
      console.progress(command[side].text, share, ("%s run %d"):format(side, round))
      local profile, elapsed = record(command[side], side, metric)
      profile = without_repeated_warnings(prepare(profile, side), warned)
      result[side][round], times[side][round] = profile, elapsed
    end
    if not wanted and stopping.is_look(round) and is_settled(result) then
      break
    elseif not wanted and round >= LEAST_RUNS and pk.system.now() - started >= limit then
      local note = "The runs ended at the time limit of %s s; a longer --time-limit may show more."
      result.notes[1] = note:format(pk.units.exact(limit))
      break
    end
  end
  console.clear_progress()
  local elapsed, note = describe_times(times, names)
  return util.merged(result, { elapsed = elapsed, notes = { note, result.notes[1] } })
end

return turns
