--- bpftrace's maps. Keys are joined by commas, and a stack starts on a new line unless it is empty.
---
---   @cpu[
---       vfs_write+916
---   ,
---       main+212
---   , shopd]: 11

local pk = require "profkit"

local START = "^@([%w_]*)%[(.*)"
---So many values that never fall are no accident: by chance, that happens once in a thousand times.
local ENOUGH_VALUES = 10

---The values among some keys, without the braces and field names of bpftrace's own records.
---@param text string
---@return string
local function without_field_names(text)
  return (text:gsub("{ %.[%w_]+ =", ""):gsub(", %.[%w_]+ =", ","):gsub(" }", ""))
end

---@param line string
---@return any
local function is_banner(line)
  return line:find "^Attach%a+ %d+ probe" or line:find "^%^C%s*$" or line:find "Ctrl%-C"
end

---How many values of a map were printed again, if none of them fell or went missing.
---@param map profkit.stacks.Series with the record that starts each of its `prints`
---@param nodes profkit.Column of its records
---@return integer?
local function count_carried_over(map, nodes)
  local count, before = 0, {}
  for i, first in ipairs(map.prints) do
    local sums = {}
    for place = first, (map.prints[i + 1] or #nodes + 1) - 1 do
      local key = (nodes[place] or 0) << 32 | (map.labels[place] or 0)
      sums[key] = (sums[key] or 0) + map.values[place]
    end
    for key, sum in pairs(before) do
      if not sums[key] or sums[key] < sum then
        return nil
      end
      count = count + 1
    end
    before = sums
  end
  return count
end

---A map that is not cleared holds all its earlier counts each time that it is printed.
---@param map profkit.stacks.Series
---@param nodes profkit.Column of all records
---@return string? warning
local function drop_repeats(map, nodes)
  local count = map.prints[2] and count_carried_over(map, nodes:gather(pk.column(map.places)))
  if not count then
    return nil
  elseif count < ENOUGH_VALUES then
    return "is printed several times, which are added up; that is right only if it was cleared"
  end
  for place = 1, map.prints[#map.prints] - 1 do
    map.values[place] = false
  end
  return "is printed several times and only grows, as if never cleared; only the last is read"
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param records profkit.stacks.Records
return function(input, builder, records)
  input:skip_text_above(builder, function(line)
    return line:find "^@"
  end, is_banner)
  local maps, kept, labels, last_map = {}, {}, {}, nil
  local map, first_line, stacks, keys, has_fields ---@type any, any, any, any, any

  local function add_record(value)
    local key = table.concat(keys, ", ")
    labels[key] = labels[key] or keys[1] and builder:labels { key = key }
    -- Each printing is sorted by value, and ends with a blank line.
    if map ~= last_map or tonumber(value) < map.values[#map.values] then
      table.insert(map.prints, #map.values + 1)
    end
    records.add(stacks, value, labels[key], map)
    if stacks[1] and not map.has_stacks then
      map.has_stacks, kept[#kept + 1] = true, map
    end
    last_map = map
  end

  local function read_keys(text)
    local last_keys, value = text:match "^(.*)%]: *(.-)%s*$"
    text = last_keys or text
    has_fields = has_fields or text:find "{ %.[%w_]+ =" ~= nil
    keys[#keys + 1] = (has_fields and without_field_names(text) or text):match "^[, ]*(.*[^, ])"
    if value and value:find "^%-?%d+$" then
      add_record(value)
    elseif value then
      records.skip(first_line) -- a histogram, or statistics
      records.drop()
    end
    map = not value and map or nil
  end

  local function skip_stray_frames()
    local stray = records.take()
    return stray and records.skip("frames outside any key", stray.depth)
  end

  records.scan(function(line)
    local name, text = line:match(START)
    if name and map then
      input:fail "expected a frame or the end of a key, not the start of another"
    elseif name then
      skip_stray_frames()
      if not maps[name] then
        maps[name] = records.new_series(name ~= "" and name or "samples")
        maps[name].name, maps[name].prints, maps[#maps + 1] = name, {}, maps[name]
      end
      map, first_line, stacks, keys, has_fields = maps[name], line, {}, {}, false
      if text ~= "" then
        read_keys(text)
      end
    elseif map and (line:find "^[],]" or line:find "^ ?[})]+[], ]") then
      stacks[#stacks + 1] = records.take()
      read_keys(line)
    elseif not line:find "%S" then
      last_map = map and last_map
    elseif map then
      return line
    elseif not is_banner(line) then
      records.skip(line)
    end
  end)
  if map then
    records.warn_of_cut()
  else
    skip_stray_frames()
  end
  for _, each in ipairs(maps) do
    local warning = each.has_stacks and drop_repeats(each, records.nodes)
    if warning then
      builder:warn(("%s: the map @%s %s"):format(input.name, each.name, warning))
    elseif each.places[1] and not each.has_stacks then
      builder:warn(("%s: left out the map @%s, which has no stacks"):format(input.name, each.name))
    end
  end
  records.series = kept
end
