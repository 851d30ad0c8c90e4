--- Finds the same function in different builds, although lines have moved or the build directory
--- differs: functions of one name are told apart by no more than it takes.

local util = require "profkit.base.util"

local matching = {}

local RUST_HASH = "^::h" .. ("%x"):rep(16) -- ends a name, and differs between builds

---What tells a function from every other within one profile.
---@param fn profkit.Function
---@return string
function matching.identity(fn)
  return ("I4I4s4s4"):pack(fn.line or 0, fn.column or 0, fn.name, fn.file or "")
    .. (fn.module or "")
end

---The end of a path, backwards.
---@param path string?
---@param count integer
---@return string
local function last_steps(path, count)
  local reversed, at = count > 0 and path and path:reverse() or "", 0
  for _ = 1, count do
    at = reversed:find("[/\\]", at + 1) or #reversed + 1
  end
  return reversed:sub(1, math.max(at - 1, 0))
end

---A function in one run.
---@class profkit.Sighting
---@field fn table its row
---@field side "base"|"new"
---@field run integer
---@field file? string
---@field module? string
---@field same? profkit.Function the record that stands for it in every run

---Whether the last `count` steps of a field keep apart all that one run does. With none, they must
---also keep apart files of different names on one side: a sampled run may have missed one.
---@param sightings profkit.Sighting[]
---@param field "file"|"module"
---@param count integer
---@return boolean
local function separates(sightings, field, count)
  local seen = {}
  for _, sighting in ipairs(sightings) do
    local path = sighting[field] or ""
    local key = sighting.run .. ":" .. last_steps(path, count)
    local name = count == 0 and field == "file" and last_steps(path, 1)
    seen[key] = seen[key] or path
    seen[sighting.side] = seen[sighting.side] or name
    if seen[key] ~= path or seen[sighting.side] ~= name then
      return false
    end
  end
  return true
end

---@param groups table<string, profkit.Sighting[]>
---@param key string
---@param sighting profkit.Sighting
local function add(groups, key, sighting)
  groups[key] = groups[key] or {}
  table.insert(groups[key], sighting)
end

---A file at the top of the build directory has that directory's name in its key, so it leaves one
---group with only old sightings and one with only new ones.
---@param groups table<string, profkit.Sighting[]> each with its base sightings first
local function join_leftovers(groups)
  local only = { base = {}, new = {} }
  for key, group in pairs(groups) do
    if group[1].side == group[#group].side then
      table.insert(only[group[1].side], key)
    end
  end
  local old, new = only.base[1], only.new[1]
  if #only.base == 1 and #only.new == 1 and old:match "^[^/\\]*" == new:match "^[^/\\]*" then
    groups[new] = util.joined(groups[old], groups[new])
    groups[old] = nil
  end
end

---Groups sightings by as little of the end of a path as tells them apart.
---@param sightings profkit.Sighting[]
---@param field "file"|"module"
---@return table<string, profkit.Sighting[]>
local function grouped(sightings, field)
  local count, groups = 0, {}
  while count < 200 and not separates(sightings, field, count) do
    count = count + 1
  end
  for _, sighting in ipairs(sightings) do
    add(groups, last_steps(sighting[field], count), sighting)
  end
  if count > 1 then
    join_leftovers(groups)
  end
  return groups
end

---@param fn profkit.Function
---@return integer
local function position(fn)
  return (fn.line or 0) << 24 | math.min(fn.column or 0, 0xffffff)
end

---Whether the functions just moved in order. One that lands where another was must have moved as
---far as the one before it.
---@param base integer[]
---@param new integer[]
---@return boolean
local function is_shifted(base, new)
  if #base ~= #new then
    return false
  end
  local is_taken = util.set(new)
  for i = 2, #base do
    local shift = new[i] - base[i]
    if is_taken[base[i]] and shift ~= 0 and shift ~= new[i - 1] - base[i - 1] then
      return false
    end
  end
  return true
end

---The cost at each position on one side, and the positions in order.
---@param sightings profkit.Sighting[]
---@param side string
---@return integer[]
---@return table<integer, number>
local function positions(sightings, side)
  local list, costs = {}, {}
  for _, sighting in ipairs(sightings) do
    local fn, at = sighting.fn, position(sighting.fn)
    if sighting.side == side then
      list[#list + 1] = not costs[at] and at or nil
      costs[at] = (costs[at] or 0.0) + (fn.total or fn.self)
    end
  end
  table.sort(list)
  return list, costs
end

---The positions that the other side does not have.
---@param list integer[]
---@param others table<integer, number>
---@return integer[]
local function apart(list, others)
  local rest = {}
  for _, at in ipairs(list) do
    rest[#rest + 1] = not others[at] and at or nil
  end
  return rest
end

---@param list integer[]
---@param costs table<integer, number>
local function sort_by_cost(list, costs)
  table.sort(list, function(a, b)
    return costs[a] > costs[b] or (costs[a] == costs[b] and a < b)
  end)
end

---For several functions of one name in one file: the new position of each old one that has moved.
---They keep their order, unless some came or went: then the costliest is paired with the costliest.
---@param sightings profkit.Sighting[]
---@return table<integer, integer>
local function moves(sightings)
  local base, base_costs = positions(sightings, "base")
  local new, new_costs = positions(sightings, "new")
  if not is_shifted(base, new) then
    base, new = apart(base, new_costs), apart(new, base_costs)
  end
  if #base ~= #new then
    sort_by_cost(base, base_costs)
    sort_by_cost(new, new_costs)
  end
  local moved = {}
  for i, at in ipairs(base) do
    moved[at] = new[i]
  end
  return moved
end

---Sets `same` on each sighting of one name in one place: the record that stands for its function.
---@param sightings table[]
local function unify(sightings)
  local runs, is_crowded = {}, false
  for _, sighting in ipairs(sightings) do
    is_crowded = is_crowded or runs[sighting.run]
    runs[sighting.run] = true
  end
  local moved, records = is_crowded and moves(sightings), {}
  for i = #sightings, 1, -1 do -- the new side is last, and its records win
    local sighting = sightings[i]
    local key = moved and position(sighting.fn) or 0
    if moved and sighting.side == "base" then
      key = moved[key] or key
    end
    records[key] = records[key] or sighting.fn
    sighting.same = records[key]
  end
end

---The name and the file to match a function by. Where `group` has made an absolute path the name,
---only its last step is sure to be the same in another build.
---@param fn profkit.Function
---@return string name
---@return string? file
local function name_and_file(fn)
  local name = fn.name
  if name:find "^/" or name:find "^%a:[/\\]" then
    return "/" .. last_steps(name, 1), name
  end
  return name:find(RUST_HASH, -19) and name:sub(1, -20) or name, fn.file
end

---For each run, base ones first, the record that stands for each of its functions, by identity.
---@param runs profkit.Profile[]
---@param base_count integer
---@return table<string, profkit.Function>[]
function matching.match(runs, base_count)
  local by_name, matches = {}, {}
  for run, profile in ipairs(runs) do
    matches[run] = {}
    for _, row in ipairs(profile:functions()) do
      local name, file = name_and_file(row)
      local side = run <= base_count and "base" or "new"
      add(by_name, name, { fn = row, side = side, run = run, file = file, module = row.module })
    end
  end
  for _, sightings in pairs(by_name) do
    for _, in_file in pairs(grouped(sightings, "file")) do
      for _, in_module in pairs(grouped(in_file, "module")) do
        unify(in_module)
      end
    end
    for _, sighting in ipairs(sightings) do
      matches[sighting.run][matching.identity(sighting.fn)] = sighting.same
    end
  end
  return matches
end

return matching
