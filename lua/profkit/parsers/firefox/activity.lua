--- Tells which samples of a Firefox profile are of a sleeping thread: those that used no CPU since the
--- sample before; or, where that was not measured, those whose stack has the category Idle.

---Converters may write zeros throughout, which is no measurement.
---@param profile table
---@return boolean
local function measures_cpu(profile)
  for _, thread in ipairs(profile.threads or {}) do
    local used = thread.samples and thread.samples.threadCPUDelta
    if used and (used:max() or 0) > 0 then
      return true
    end
  end
  return false
end

---A stack has the category of its last frame that has one.
---@param rows profkit.Column of the table of stacks, whose prefixes are known to be sound
---@param tables table
---@param idle integer the category
---@return profkit.Column
local function running_by_category(rows, tables, idle)
  local stacks, categories, known = tables.stackTable, tables.frameTable.category, {}
  local prefixes, frames = stacks.prefixOffset or stacks.prefix, stacks.frame
  return rows:fill(-1):map(function(row)
    local passed, flag = {}, known[row]
    while not flag and row >= 0 do
      local frame, prefix = frames[row + 1], prefixes[row + 1]
      local category = frame and categories[frame + 1]
      passed[#passed + 1] = row
      row = not prefix and -1
        or stacks.prefixOffset and (prefix == 0 and -1 or row - prefix)
        or prefix
      flag = category and (category == idle and 0 or 1) or known[row]
    end
    for _, inner in ipairs(passed) do
      known[inner] = flag or 1
    end
    return flag or 1
  end)
end

---Gives a function that gives 1 for running and 0 for waiting, or nil if a thread does not say.
---@param profile table
---@return fun(thread: table, tables: table): profkit.Cells?
return function(profile)
  local has_cpu, idle = measures_cpu(profile), nil
  for place, category in ipairs((profile.meta or {}).categories or {}) do
    idle = category.name == "Idle" and place - 1 or idle
  end
  return function(thread, tables)
    local samples = thread.samples
    local used = samples.threadCPUDelta
    if samples.weightType == "bytes" then
      return nil
    elseif has_cpu and used and #used >= #samples.stack and used:max() then
      if used:min() > 0 then
        return 1
      end
      local known <close> = used:slice(1, #samples.stack):fill(1) -- a first sample may not say
      local ones <close> = known / known -- dividing by 0 gives nil
      return ones:fill(0)
    end
    return idle and tables.frameTable.category and running_by_category(samples.stack, tables, idle)
  end
end
