--- The profiles that a command line names.

local console = require "profkit.cli.console"
local core = require "profkit.core"
local directories = require "profkit.read.directories"
local filter_steps = require "profkit.cli.filter_steps"
local pk = require "profkit"
local util = require "profkit.base.util"

local files = {}

local MANY_FILES, ENOUGH_FOR_BATCHES = 8, 32

---@type table<string, profkit.Option>
files.options = {
  files_from = { argument = "LIST", about = "a file that names more files, one on each line" },
}

---The files that were named, then those in the list.
---@param values table
---@return string[]
function files.named(values)
  local paths = util.joined(values.files, {})
  if values.files_from then
    local list <close>, problem = pk.open(values.files_from)
    for line in (list or error(problem, 0)):lines() do
      paths[#paths + 1] = line:find "%S" and line or nil
    end
  end
  return paths
end

---@param path string
---@param values table
---@param progress profkit.Progress?
---@return profkit.Profile?, string?, "empty"?
local function load(path, values, progress)
  return pk.load(path, {
    parser = values.parser,
    metric = values.metric[1],
    needs = values.needs,
    progress = progress,
    symbols = values.symbols,
    no_debug_info = values.no_debug_info,
  })
end

---Unless the user says, there is a worker for each core where there are many files.
---@param paths string[]
---@param values table
---@return integer
local function count_jobs(paths, values)
  local usual = #paths >= MANY_FILES and core.workers.cores() or 1
  local jobs = math.tointeger(tonumber(values.jobs or usual))
  if not jobs or jobs < 1 then
    util.raise("--jobs takes a whole number, 1 or more, not %s", pk.text.quote(values.jobs))
  end
  return math.min(jobs, #paths)
end

---Iterates over the profiles in some files, with a progress bar.
---@param paths string[]
---@param values table
---@param skips_empty boolean? empty files are skipped with a warning, as long as one is not
---@param has_read_one boolean? a file that is not empty came before these
---@return fun(): profkit.Profile?
function files.each(paths, values, skips_empty, has_read_one)
  paths = directories.expanded(paths)
  local at, jobs = 0, count_jobs(paths, values)
  local workers = jobs > 1
    and require "profkit.cli.workers"(paths, jobs, function(path)
      return load(path, values)
    end)
  local function progress(done, size)
    local share = size and size > 0 and done / size or #paths > 1 and 0
    local amount = #paths > 1 and ("%d of %d files"):format(at, #paths)
      or pk.units.format(done, "bytes")
    console.progress(paths[at], share and (at - 1 + share) / #paths or nil, amount)
  end
  local function next_profile()
    at = at + 1
    if not paths[at] then
      if workers then
        workers.stop()
      end
      return console.clear_progress()
    end
    progress(0)
    local profile, problem, cause
    if workers then
      profile, problem, cause = workers.result(at)
    else
      profile, problem, cause = load(paths[at], values, progress)
    end
    if profile then
      has_read_one = true
      return profile
    elseif skips_empty and cause == "empty" and (has_read_one or at < #paths) then
      console.warn { problem .. ", and was skipped" }
      return next_profile()
    end
    error(problem, 0)
  end
  return next_profile
end

---@param values table
---@return string[]
local function named_runs(values)
  local paths = directories.expanded(files.named(values))
  if #paths == 0 then
    util.raise "name a profile to read, or - for standard input; try profkit --help"
  end
  return paths
end

---The files that were named, each filtered, for a report that declares `each_run`.
---@param values table
---@return profkit.Runs
function files.apart(values)
  local paths = named_runs(values)
  return require("profkit.read.run_list").from_iterator(paths, function()
    local next_profile = files.each(paths, values, true)
    return function()
      local profile = next_profile()
      profile = profile and filter_steps.filtered(profile, values)
      console.warn(profile and profile.warnings or {})
      return profile
    end
  end)
end

---The sum of the files that were named.
---@param values table
---@return profkit.Profile
function files.merged(values)
  local paths = named_runs(values)
  if #paths == 1 then
    local profile = files.each(paths, values)() --[[@as profkit.Profile]]
    console.clear_progress()
    return profile
  end
  local function load_file(path)
    return load(path, values)
  end
  local function each_after(done)
    return files.each(table.move(paths, done + 1, #paths, 1, {}), values, true, done > 0)
  end
  local jobs = count_jobs(paths, values)
  local summands = jobs > 1
      and #paths >= ENOUGH_FOR_BATCHES
      and require "profkit.cli.partial_sums"(paths, jobs, load_file, each_after)
    or each_after(0)
  local profile, problem = pk.merge(summands)
  return profile or error(problem, 0)
end

return files
