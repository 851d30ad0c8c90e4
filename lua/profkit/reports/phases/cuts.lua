--- Finds where to cut a run, so that all neighbouring stretches differ in their mix of functions.
--- Cuts count the buckets that have a cost; the first is 0, and the last their number.

local LEAST_LENGTH = 0.02 -- of the run

---@param mix profkit.Mix
---@param first integer
---@param cut integer
---@param last integer
---@return number evidence
---@return boolean stands
local function judge(mix, first, cut, last)
  local evidence, differ = mix:compare(first, cut, last)
  local shortest = math.max(#mix.buckets * LEAST_LENGTH, 2)
  return evidence, differ and math.min(cut - first, last - cut) >= shortest
end

---Removes the cuts that do not stand, the weakest first, and then the weakest beyond `most` phases.
---@param mix profkit.Mix
---@param cuts integer[]
---@param most integer
local function join(mix, cuts, most)
  local evidence, stands = {}, {}
  local function judge_at(i)
    if cuts[i - 1] and cuts[i + 1] then
      evidence[cuts[i]], stands[cuts[i]] = judge(mix, cuts[i - 1], cuts[i], cuts[i + 1])
    end
  end
  local function weakest(among_all)
    local found
    for i = 2, #cuts - 1 do
      local may_go = among_all or not stands[cuts[i]]
      if may_go and (not found or evidence[cuts[i]] < evidence[cuts[found]]) then
        found = i
      end
    end
    return found
  end
  for i = 2, #cuts - 1 do
    judge_at(i)
  end
  repeat
    local i = weakest(false) or #cuts - 1 > most and weakest(true)
    if i then
      table.remove(cuts, i)
      judge_at(i - 1)
      judge_at(i)
    end
  until not i
end

---@param mix profkit.Mix
---@param first integer
---@param last integer
---@return integer? cut the best between them, of those that stand
local function best_cut(mix, first, last)
  local best, most = nil, -math.huge
  for cut = first + 1, last - 1 do
    local evidence, stands = judge(mix, first, cut, last)
    if stands and evidence > most then
      best, most = cut, evidence
    end
  end
  return best
end

---Joining from single buckets up finds phases that alternate, but its first steps have little to go
---on. So each stretch is then tried for a further cut, and each cut moved to its best place.
---@param mix profkit.Mix
---@param most integer phases
---@return integer[] starts the first bucket of each phase
return function(mix, most)
  local cuts, starts = {}, { 1 }
  for i = 0, #mix.buckets do
    cuts[i + 1] = i
  end
  join(mix, cuts, most)
  for _ = 1, 4 do
    local before = table.concat(cuts, " ")
    for i = #cuts, 2, -1 do
      local cut = best_cut(mix, cuts[i - 1], cuts[i])
      if cut then
        table.insert(cuts, i, cut)
      end
    end
    for i = 2, #cuts - 1 do
      cuts[i] = best_cut(mix, cuts[i - 1], cuts[i + 1]) or cuts[i]
    end
    join(mix, cuts, most)
    if table.concat(cuts, " ") == before then
      break
    end
  end
  for i = 2, #cuts - 1 do
    starts[i] = mix.buckets[cuts[i] + 1]
  end
  return starts
end
