--- Finds the same function in different builds, although lines have moved or the build directory
--- differs. Functions are matched by name; file, module and position count only where names clash.

local namesakes = require "profkit.compare.namesakes"
local stable_name = require "profkit.compare.stable_name"
local util = require "profkit.base.util"

local SLASH = ("/"):byte()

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
---@field id integer in that run
---@field side "base"|"new"
---@field run integer
---@field file? string
---@field module? string
---@field position integer its line and column, or the counter in its name; 0 if it has neither

---Whether the last `count` components of a path are enough to tell apart the paths within each run.
---A count of 0 also needs each side to have one file name, as a sampled run may have missed a namesake.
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

---Joins `old-build/util.c` and `new-build/util.c`. The key of a file at the top of the build directory
---holds that directory's name, so the file's old and new occurrences land in two groups.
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
---@return profkit.Occurrence[][] # in the order of those ends
local function grouped(occurrences, field)
  local count = 0
  while count < 200 and not separates(occurrences, field, count) do
    count = count + 1
  end
  local _, groups = util.grouped(occurrences, function(occurrence)
    return path_suffix(occurrence[field], count)
  end)
  if count > 1 then
    join_unmatched(groups)
  end
  return util.map(util.sorted_keys(groups), function(key)
    return groups[key]
  end)
end

---What a function is matched by. Where `group` has made an absolute path the name, only its last
---component is sure to be the same in another build.
---@param store profkit.core.Store
---@param id integer
---@return string name
---@return string? file
---@return string? module
---@return integer position
local function describe(store, id)
  local full, file, module, line, column = store:function_at(id)
  local name, place, counter = stable_name(full)
  if place and place.file then
    file = file or place.file
    if place.is_start then
      line, column = place.line, place.column
    end
  elseif name:find "^/" or name:find "^%a:[/\\]" then
    name, file = "/" .. path_suffix(name, 1), name
  end
  return name, file, module, (line or 0) << 24 | math.min(column or counter or 0, 0xffffff)
end

---Numbers the distinct names, which matches nearly all functions. A name is contested only if a run has
---it twice, or a side has it in files of different names.
---@param runs profkit.Profile[]
---@param base_count integer
---@return table<integer, integer>[] numbers by run, and then by id
---@return table<integer, profkit.Occurrence[]> contested an empty list for each such name
---@return integer count
local function number_names(runs, base_count)
  local numbers, contested, count = {}, {}, 0
  local number_of, last_run, last_file = {}, {}, {}
  for run, profile in ipairs(runs) do
    local store, graph = profile._data.store, profile._data:graph(profile._index)
    local side_start = run <= base_count and 1 or base_count + 1
    numbers[run] = {}
    for id = 1, store:sizes() do
      if graph:function_at(id) then
        local name, file = store:function_at(id)
        if not number_of[name] or name:byte() == SLASH then -- a name that has a number needs no cleaning
          name, file = describe(store, id)
        end
        local number = number_of[name]
        if not number then
          count = count + 1
          number, number_of[name] = count, count
        elseif
          last_run[number] == run
          or last_run[number] >= side_start
            and file ~= last_file[number]
            and path_suffix(file, 1) ~= path_suffix(last_file[number], 1)
        then
          contested[number] = contested[number] or {}
        end
        numbers[run][id], last_run[number], last_file[number] = number, run, file
      end
    end
  end
  return numbers, contested, count
end

---Gives each function a number that is the same in every run. Several functions of a run may get
---one number, as its lines or the tiers of its compiled code do.
---@param runs profkit.Profile[] the base ones first
---@param base_count integer
---@return table<integer, integer>[] numbers by run, and then by id
---@return integer count some numbers up to this may be unused
return function(runs, base_count)
  local names, contested, name_count = number_names(runs, base_count)
  if not next(contested) then
    return names, name_count
  end
  local numbers, count = {}, name_count
  for run, profile in ipairs(runs) do
    local store, side = profile._data.store, run <= base_count and "base" or "new"
    numbers[run] = util.merged(names[run])
    for id = 1, store:sizes() do
      local occurrences = contested[names[run][id]]
      if occurrences then
        local _, file, module, position = describe(store, id)
        if module and (module:find "perf%-%d+%.map$" or module:find "jitted%-[%d-]+%.so$") then
          module = nil -- named after the process, or the compilation
        end
        occurrences[#occurrences + 1] =
          { id = id, side = side, run = run, file = file, module = module, position = position }
      end
    end
  end
  local function number(occurrences)
    local moved, at_position = namesakes(occurrences, runs, names), {}
    for _, occurrence in ipairs(occurrences) do
      local key = moved and occurrence.position or 0
      if moved and occurrence.side == "base" then
        key = moved[key] or ~key -- if it is gone, another may have taken its position
      end
      if not at_position[key] then
        count = count + 1
        at_position[key] = count
      end
      numbers[occurrence.run][occurrence.id] = at_position[key]
    end
  end
  for name = 1, name_count do
    if contested[name] then
      for _, in_file in ipairs(grouped(contested[name], "file")) do
        for _, in_module in ipairs(grouped(in_file, "module")) do
          number(in_module)
        end
      end
    end
  end
  return numbers, count
end
