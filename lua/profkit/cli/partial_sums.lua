--- Merges many files in several processes. Sending a small profile to the parent takes as long as
--- loading it, so each worker adds up a batch of consecutive files and sends only their sum.
---
--- The result must be what one process would give. That holds for files that are like the first, so
--- the batches end at any other, and the rest are loaded one by one.

local console = require "profkit.cli.console"
local core = require "profkit.core"
local early_recordings = require "profkit.model.early_recordings"
local outputs = require "profkit.base.outputs"
local pk = require "profkit"
local start_workers = require "profkit.cli.workers"

local MOST_IN_BATCH, BATCHES_PER_JOB = 64, 4

---Whether adding the profile to the first needs no conversion, and no rounding that depends on order.
---@param profile profkit.Profile
---@param first profkit.Profile
---@return boolean
local function is_like(profile, first)
  local metrics, wanted = profile.metrics, first.metrics
  local is_same = profile.shape == first.shape and #metrics == #wanted
  for i, metric in ipairs(wanted) do
    is_same = is_same
      and metrics[i].name == metric.name
      and metrics[i].unit == metric.unit
      and metrics[i].interval == metric.interval
      and not profile._data.store:has_fractions(i)
  end
  return is_same and #profile.filters == 0 and not early_recordings.is_one(profile)
end

---@param paths string[]
---@return integer # how many of the first files can be read twice, which a pipe cannot
local function count_plain_files(paths)
  for at, path in ipairs(paths) do
    if path == "-" or core.stat(path) ~= "file" then
      return at - 1
    end
  end
  return #paths
end

---Iterates over profiles whose sum is that of the files: the first, the batches' sums, and the rest.
---@param paths string[]
---@param jobs integer
---@param load_file fun(path: string): profkit.Profile?
---@param each_after fun(done: integer): fun(): profkit.Profile? iterates over the files after so many
---@return fun(): profkit.Profile?
return function(paths, jobs, load_file, each_after)
  local size = math.min(#paths // (jobs * BATCHES_PER_JOB), MOST_IN_BATCH)
  local count = count_plain_files(paths)
  local first = size > 1 and count > 0 and load_file(paths[1])
  if not first then
    return each_after(0)
  end
  local starts = {} -- the first file of each batch
  for at = 2, is_like(first, first) and count or 0, size do
    table.insert(starts, paths[at])
  end
  local function end_of(batch)
    return math.min(1 + batch * size, count)
  end
  local workers = start_workers(starts, math.min(jobs, #starts), function(_, batch)
    local at = end_of(batch - 1)
    return pk.merge(function()
      at = at + 1
      if at <= end_of(batch) then
        local profile = load_file(paths[at])
        return profile and is_like(profile, first) and profile or error "not like the first"
      end
    end)
  end)
  local batch, next_file = -1, nil
  return function()
    batch = batch + 1
    if batch == 0 then
      return first
    elseif next_file then
      return next_file()
    end
    local done = end_of(batch - 1)
    console.progress(paths[done], done / #paths, ("%d of %d files"):format(done, #paths))
    local sum = starts[batch] and workers.result(batch)
    if not sum then
      workers.stop()
      next_file = each_after(done)
      return next_file()
    end
    for at = done + 1, end_of(batch) do
      outputs.note_input(paths[at], paths[at])
    end
    return sum
  end
end
