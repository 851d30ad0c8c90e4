--- Finds the same function in different builds, although lines have moved or the build directory
--- differs: functions of one name are told apart by no more than it takes.

local util = require "profkit.util"

local matching = {}

local RUST_HASH = "^::h" .. ("%x"):rep(16) -- ends a name, and differs between builds

---What tells a function from every other within one profile.
---@param fn profkit.Function
---@return string
function matching.identity(fn)
  return ("I4I4s4s4"):pack(fn.line or 0, fn.column or 0, fn.name, fn.file or "")
    .. (fn.module or "")
end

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

---@alias profkit.Sighting { fn: profkit.Function, side: "base"|"new", run: integer, same?: profkit.Function }

---Whether the last `count` steps of a field keep apart all that one run does. With none, they must
---also keep apart files of different names on one side: a sampled run may have missed one.
---@param sightings profkit.Sighting[]
---@param field "file"|"module"
---@param count integer
---@return boolean
local function separates(sightings, field, count)
  local seen = {}
  for _, sighting in ipairs(sightings) do
    local path = sighting.fn[field] or ""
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
    add(groups, last_steps(sighting.fn[field], count), sighting)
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

---For several functions of one name in one file: the new position of each old one. They keep
---their order if there are as many as before; otherwise those that have not moved are paired first.
---@param base integer[]
---@param new integer[]
---@return table<integer, integer>
local function paired(base, new)
  local is_free, moved = util.set(new), {}
  if not is_shifted(base, new) then
    for _, at in ipairs(base) do
      moved[at] = is_free[at] and at
      is_free[at] = nil
    end
  end
  local next_new = 0
  for _, at in ipairs(base) do
    while not moved[at] and next_new < #new do
      next_new = next_new + 1
      moved[at] = is_free[new[next_new]] and new[next_new]
    end
  end
  return moved
end

---The distinct positions on one side, in order.
---@param sightings profkit.Sighting[]
---@param side string
---@return integer[]
local function positions(sightings, side)
  local list, seen = {}, {}
  for _, sighting in ipairs(sightings) do
    local at = position(sighting.fn)
    if sighting.side == side and not seen[at] then
      list[#list + 1], seen[at] = at, true
    end
  end
  table.sort(list)
  return list
end

---Sets `same` on each sighting of one name in one place: the record that stands for its function.
---@param sightings table[]
local function unify(sightings)
  local runs, is_crowded = {}, false
  for _, sighting in ipairs(sightings) do
    is_crowded = is_crowded or runs[sighting.run]
    runs[sighting.run] = true
  end
  local moved = is_crowded and paired(positions(sightings, "base"), positions(sightings, "new"))
  local records = {}
  for i = #sightings, 1, -1 do -- the new side is last, and its records win
    local sighting = sightings[i]
    local key = moved and position(sighting.fn) or 0
    if moved and sighting.side == "base" then
      key = moved[key] or (-1 - key) -- if it is gone, a key that no new function has
    end
    records[key] = records[key] or sighting.fn
    sighting.same = records[key]
  end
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
      local name = row.name:find(RUST_HASH, -19) and row.name:sub(1, -20) or row.name
      add(by_name, name, { fn = row, side = run <= base_count and "base" or "new", run = run })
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
