--- How much time and how many samples fell on each node of a .cpuprofile.

---The places of `times` in order of time. V8 leaves only a few samples out of order, so just those
---are sorted, and merged with the rest.
---@param times number[]
---@return integer[]
local function in_order(times)
  local steady, early, latest = {}, {}, -math.huge
  for i, time in ipairs(times) do
    if time >= latest then
      steady[#steady + 1], latest = i, time
    else
      early[#early + 1] = i
    end
  end
  if #early == 0 then
    return steady
  end
  table.sort(early, function(a, b)
    return times[a] < times[b] or (times[a] == times[b] and a < b)
  end)
  local order, next_early = {}, 1
  for _, i in ipairs(steady) do
    while early[next_early] and times[early[next_early]] < times[i] do
      order[#order + 1], next_early = early[next_early], next_early + 1
    end
    order[#order + 1] = i
  end
  return order
end

---When each sample was taken, if the file says. It uses up the deltas.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return number[]?
local function times_of(file, input)
  local times = file.timeDeltas or file.timestamps
  if not (times and file.samples) or #times == 0 then
    return nil
  elseif #times ~= #file.samples and not file.is_cut then
    input:fail(("expected a time for each of %d samples, not %d"):format(#file.samples, #times))
  end
  local now = file.startTime or 0
  for i, time in ipairs(times) do
    now = times == file.timeDeltas and now + time or time
    if not (time > -2 ^ 61 and time < 2 ^ 61 and now > -2 ^ 61 and now < 2 ^ 61) then
      input:fail(("the time of sample %d does not fit in 64 bits"):format(i))
    end
    times[i] = i <= #file.samples and now or nil
  end
  return times
end

---Each sample lasts until the next, and the last until the profile ends.
---@param file profkit.cpuprofile.File
---@param times number[]
---@return table<integer, number> costs
---@return table<integer, integer> counts
---@return number? period
local function by_samples(file, times)
  local costs, counts, samples, order = {}, {}, file.samples or {}, in_order(times)
  local last = times[order[#order]] or 0
  local knows_end = file.endTime and not file.is_cut and (file.startTime or not file.timeDeltas)
  local ending = knows_end and math.max(file.endTime, last) or last
  for place, i in ipairs(order) do
    local id = samples[i]
    costs[id] = (costs[id] or 0) + ((times[order[place + 1]] or ending) - times[i])
    counts[id] = (counts[id] or 0) + 1
  end
  return costs, counts, #order > 0 and (ending - times[order[1]]) / #order or nil
end

---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return table<integer, integer> counts
---@return number total
local function count_samples(file, input)
  local counts, total = {}, 0.0
  local is_whole = not file.is_cut or next(file.hits) == nil
  if file.samples and #file.samples > 0 and is_whole then
    for _, id in ipairs(file.samples) do
      counts[id] = (counts[id] or 0) + 1
    end
    return counts, #file.samples
  elseif not (file.samples or next(file.hits)) then
    input:fail 'expected "samples", or nodes with a "hitCount"'
  end
  for _, id in ipairs(file.ids) do
    local hits = file.hits[id] or 0
    if hits < 0 then
      input:fail(("expected a hitCount of 0 or more, not %s"):format(hits))
    end
    counts[id], total = hits > 0 and hits or nil, total + hits
  end
  return counts, total
end

---With no times for its samples, a profile's length is shared out evenly among them. With no length
---either, they are only counted.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return profkit.Metric metric
---@return table<integer, number> costs
---@return table<integer, integer> counts
---@return boolean is_estimated
return function(file, input)
  local metric = { name = "time", unit = "us", kind = "sampled" }
  local times = times_of(file, input)
  if times then
    local costs, counts, period = by_samples(file, times)
    metric.period = period ~= 0 and period or nil
    return metric, costs, counts, false
  end
  local counts, total = count_samples(file, input)
  local length = file.startTime and file.endTime and file.endTime * 1.0 - file.startTime
  if total == 0 then
    return metric, counts, counts, false
  elseif not length or length <= 0 then
    return { name = "samples", kind = "sampled", period = 1 }, counts, counts, false
  end
  local costs = {}
  for id, count in pairs(counts) do
    costs[id] = length * count / total
  end
  metric.period = length / total
  return metric, costs, counts, true
end
