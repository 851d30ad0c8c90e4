--- Finds the same function in different builds, although lines have moved or the build directory
--- differs: functions of one name are told apart by no more than it takes.

local identity = require "profkit.base.identity"
local util = require "profkit.base.util"

local matching = {}

local RUST_HASH = "^::h" .. ("%x"):rep(16) -- ends a name, and differs between builds

---The last `count` components of a path, with their bytes reversed.
---@param path string?
---@param count integer
---@return string
local function path_suffix(path, count)
  local reversed, at = count > 0 and path and path:reverse() or "", 0
  for _ = 1, count do
    at = reversed:find("[/\\]", at + 1) or #reversed + 1
  end
  return reversed:sub(1, math.max(at - 1, 0))
end

---A function in one run.
---@class profkit.Occurrence
---@field fn table its row
---@field side "base"|"new"
---@field run integer
---@field file? string
---@field module? string
---@field canonical? profkit.Function the record that stands for it in every run

---Whether the last `count` components of a field keep apart all that one run does. With none, they must
---also keep apart files of different names on one side: a sampled run may have missed one.
---@param occurrences profkit.Occurrence[]
---@param field "file"|"module"
---@param count integer
---@return boolean
local function separates(occurrences, field, count)
  local seen = {}
  for _, occurrence in ipairs(occurrences) do
    local path = occurrence[field] or ""
    local key = occurrence.run .. ":" .. path_suffix(path, count)
    local name = count == 0 and field == "file" and path_suffix(path, 1)
    seen[key] = seen[key] or path
    seen[occurrence.side] = seen[occurrence.side] or name
    if seen[key] ~= path or seen[occurrence.side] ~= name then
      return false
    end
  end
  return true
end

---@param groups table<string, profkit.Occurrence[]>
---@param key string
---@param occurrence profkit.Occurrence
local function add(groups, key, occurrence)
  groups[key] = groups[key] or {}
  table.insert(groups[key], occurrence)
end

---A file at the top of the build directory has that directory's name in its key, so it leaves one
---group with only old occurrences and one with only new ones.
---@param groups table<string, profkit.Occurrence[]> each with its base occurrences first
local function join_unmatched(groups)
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

---Groups occurrences by as little of the end of a path as tells them apart.
---@param occurrences profkit.Occurrence[]
---@param field "file"|"module"
---@return table<string, profkit.Occurrence[]>
local function grouped(occurrences, field)
  local count, groups = 0, {}
  while count < 200 and not separates(occurrences, field, count) do
    count = count + 1
  end
  for _, occurrence in ipairs(occurrences) do
    add(groups, path_suffix(occurrence[field], count), occurrence)
  end
  if count > 1 then
    join_unmatched(groups)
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
---@param occurrences profkit.Occurrence[]
---@param side string
---@return integer[]
---@return table<integer, number>
local function positions(occurrences, side)
  local list, costs = {}, {}
  for _, occurrence in ipairs(occurrences) do
    local fn, at = occurrence.fn, position(occurrence.fn)
    if occurrence.side == side then
      if not costs[at] then
        list[#list + 1] = at
      end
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
local function difference(list, others)
  local rest = {}
  for _, at in ipairs(list) do
    if not others[at] then
      rest[#rest + 1] = at
    end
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
---@param occurrences profkit.Occurrence[]
---@return table<integer, integer>
local function moves(occurrences)
  local base, base_costs = positions(occurrences, "base")
  local new, new_costs = positions(occurrences, "new")
  if not is_shifted(base, new) then
    base, new = difference(base, new_costs), difference(new, base_costs)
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

---Sets `canonical` on each occurrence of one name in one place: the record that stands for its function.
---@param occurrences table[]
local function unify(occurrences)
  local runs, has_namesakes = {}, false
  for _, occurrence in ipairs(occurrences) do
    has_namesakes = has_namesakes or runs[occurrence.run]
    runs[occurrence.run] = true
  end
  local moved, records = has_namesakes and moves(occurrences), {}
  for i = #occurrences, 1, -1 do -- the new side is last, and its records win
    local occurrence = occurrences[i]
    local key = moved and position(occurrence.fn) or 0
    if moved and occurrence.side == "base" then
      key = moved[key] or key
    end
    records[key] = records[key] or occurrence.fn
    occurrence.canonical = records[key]
  end
end

---The name and the file to match a function by. Where `group` has made an absolute path the name,
---only its last component is sure to be the same in another build.
---@param fn profkit.Function
---@return string name
---@return string? file
local function name_and_file(fn)
  local name = fn.name
  if name:find "^/" or name:find "^%a:[/\\]" then
    return "/" .. path_suffix(name, 1), name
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
  for _, occurrences in pairs(by_name) do
    for _, in_file in pairs(grouped(occurrences, "file")) do
      for _, in_module in pairs(grouped(in_file, "module")) do
        unify(in_module)
      end
    end
    for _, occurrence in ipairs(occurrences) do
      matches[occurrence.run][identity(occurrence.fn)] = occurrence.canonical
    end
  end
  return matches
end

return matching
