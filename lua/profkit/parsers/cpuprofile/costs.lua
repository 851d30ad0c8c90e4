--- How much time and how many samples fell on each node of a .cpuprofile.

local pk = require "profkit"
local sort_by_time = require "profkit.parsers.shared.sort_by_time"

local MAX_TIME = 1 << 61

---@class profkit.cpuprofile.Costs
---@field metric profkit.Metric
---@field sums number[] by node
---@field counts number[] of samples, by node
---@field is_estimated? boolean
---@field samples? integer[] each one's node, in order of time
---@field times? number[] when each starts, and then when the last ends

---The samples in order of time, and those times, if the file gives them. It overwrites the deltas.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return integer[]? samples
---@return number[]? times
local function timed_samples(file, input)
  local samples, times = file.samples, file.timeDeltas or file.timestamps
  if not (samples and times) or #times == 0 or (#samples == 0 and (file.is_cut or #times == 1)) then
    return nil
  elseif #times == #samples + 1 and not file.timeDeltas then
    file.endTime = math.max(-MAX_TIME, math.min(table.remove(times), MAX_TIME)) -- of the last sample
  elseif #times ~= #samples and not file.is_cut then
    input:fail(("expected a time for each of %d samples, not %d"):format(#samples, #times))
  end
  for i = #times, #samples + 1, -1 do
    times[i] = nil
  end
  local are_deltas, now = file.timeDeltas, file.startTime or 0
  for i = 1, #times do
    now = are_deltas and now + times[i] or times[i]
    if not (now > -MAX_TIME and now < MAX_TIME) then
      input:fail(("the time of sample %d does not fit in 64 bits"):format(i))
    end
    times[i] = now
  end
  return sort_by_time(samples, times)
end

---@param file profkit.cpuprofile.File
---@return integer[] # 0 for each node
local function zeros(file)
  return pk.list(#file.tree.functions, 0)
end

---Each sample lasts until the next, and the last until the profile ends.
---@param file profkit.cpuprofile.File
---@param samples integer[]
---@param times number[]
---@return number[] costs
---@return integer[] counts
---@return number period
local function by_time(file, samples, times)
  local costs, counts, count = zeros(file), zeros(file), #times
  local knows_end = file.endTime and not file.is_cut and (file.startTime or not file.timeDeltas)
  times[count + 1] = knows_end and math.max(file.endTime, times[count]) or times[count]
  for i = 1, count do
    local index = samples[i]
    costs[index], counts[index] = costs[index] + (times[i + 1] - times[i]), counts[index] + 1
  end
  return costs, counts, (times[count + 1] - times[1]) / count
end

---From the list of samples if it is whole, and otherwise from the nodes' own counts.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return number[] counts
---@return number total
local function by_count(file, input)
  local counts, total, samples, hits = zeros(file), 0.0, file.samples, file.tree.hits
  if samples and #samples > 0 and not (file.is_cut and next(hits)) then
    for _, index in ipairs(samples) do
      counts[index] = counts[index] + 1
    end
    return counts, #samples
  end
  for index = 1, #counts do
    counts[index] = hits[index] or 0
    total = total + counts[index]
    if not (counts[index] >= 0 and total < MAX_TIME) then
      input:fail(("expected a count of samples as a hitCount, not %s"):format(counts[index]))
    end
  end
  return counts, total
end

---With no times for its samples, a profile's length is shared out evenly among them. With no length
---either, they are only counted.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return profkit.cpuprofile.Costs
return function(file, input)
  local metric = { name = "time", unit = "us", kind = "sampled" }
  local samples, times = timed_samples(file, input)
  if samples and times then
    local costs, counts, period = by_time(file, samples, times)
    metric.period = period > 0 and period or nil
    return { metric = metric, sums = costs, counts = counts, samples = samples, times = times }
  end
  local counts, total = by_count(file, input)
  local length = file.startTime and file.endTime and file.endTime * 1.0 - file.startTime
  local is_timed, costs = total > 0 and length and length > 0 and not file.is_cut, {}
  for index, count in ipairs(counts) do
    costs[index] = is_timed and length * count / total or count
  end
  if is_timed then
    metric.period = length / total
  elseif total > 0 then
    metric = { name = "samples", kind = "sampled", period = 1 }
  end
  return { metric = metric, sums = costs, counts = counts, is_estimated = is_timed }
end
