--- Puts samples in order of time. V8 leaves only a few too late in the list, so just those are
--- sorted, and merged with the rest.

---Samples of one time keep their order. If all are in order, the same lists come back.
---@generic T
---@param samples T[]
---@param times number[]
---@return T[] samples
---@return number[] times
return function(samples, times)
  local late, is_late, latest = {}, {}, -math.huge
  for i = 1, #times do
    if times[i] < latest then
      late[#late + 1], is_late[i] = i, true
    else
      latest = times[i]
    end
  end
  if #late == 0 then
    return samples, times
  end
  table.sort(late, function(a, b)
    return times[a] > times[b] or (times[a] == times[b] and a > b)
  end)
  local sorted_samples, sorted_times, count = {}, {}, 0
  local function add(i)
    count = count + 1
    sorted_samples[count], sorted_times[count] = samples[i], times[i]
  end
  for i = 1, #times do
    if not is_late[i] then
      while #late > 0 and times[late[#late]] < times[i] do
        add(table.remove(late))
      end
      add(i)
    end
  end
  return sorted_samples, sorted_times
end
