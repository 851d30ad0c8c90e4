--- Merges many files in several processes. Sending a small profile to the parent takes as long as
--- loading it, so each worker adds up a batch of consecutive files and sends only their sum.
---
--- The result must be what one process would give. That holds for files that are like the first, so
--- the batches end at any other, and the caller loads the rest one by one.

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
  local is_same = profile.shape == first.shape and #profile.metrics == #first.metrics
  for i, metric in ipairs(first.metrics) do
    local other = profile.metrics[i]
    is_same = is_same
      and other.name == metric.name
      and other.unit == metric.unit
      and other.interval == metric.interval
    is_same = is_same and not profile:use(metric.name):has_fractions()
  end
  return is_same and #profile.filters == 0 and not early_recordings.is_one(profile)
end

---Splits the files after the first into batches, up to one that could not be read twice, such as a pipe.
---@param paths string[]
---@param size integer
---@return string[] names of the batches, each that of its first file
---@return table<string, { first: integer, last: integer }> batches by name
local function split(paths, size)
  local names, batches, batch = {}, {}, nil
  for at = 2, #paths do
    local path = paths[at]
    if path == "-" or core.inspect(path) ~= "file" then
      break
    elseif not batch or (at - batch.first >= size and not batches[path]) then
      batch = { first = at }
      names[#names + 1], batches[path] = path, batch
    end
    batch.last = at
  end
  return names, batches
end

---Iterates over the sums of batches. Each comes with the place of its last file.
---@param paths string[]
---@param first profkit.Profile what the first file holds, which is in no batch
---@param jobs integer
---@param load_file fun(path: string): profkit.Profile?
---@return fun(): profkit.Profile?, integer?
return function(paths, first, jobs, load_file)
  local size = math.min(#paths // (jobs * BATCHES_PER_JOB), MOST_IN_BATCH)
  local names, batches = split(size > 1 and is_like(first, first) and paths or {}, size)
  local workers = start_workers(names, math.min(jobs, #names), function(name)
    local at, last = batches[name].first - 1, batches[name].last
    return pk.merge(function()
      at = at + 1
      if at <= last then
        local profile = load_file(paths[at])
        return profile and is_like(profile, first) and profile or error "not like the first"
      end
    end)
  end)
  local done = 0
  return function()
    done = done + 1
    local sum = names[done] and workers.result(done)
    if not sum then
      return workers.stop()
    end
    local batch = batches[names[done]]
    for at = batch.first, batch.last do
      outputs.note_input(paths[at], paths[at])
    end
    return sum, batch.last
  end
end
