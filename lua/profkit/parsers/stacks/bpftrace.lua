--- bpftrace's maps. Keys are joined by commas, and a stack starts on a new line unless it is empty.
---
---   @cpu[
---       vfs_write+916
---   ,
---       main+212
---   , shopd]: 11

local pk = require "profkit"

---So many values that never fall are no accident: by chance, that happens once in a thousand times.
local ENOUGH_VALUES = 10

---@param keys string
---@return string? # without commas and spaces at its ends, if anything is left
local function trimmed(keys)
  local first = keys:find "[^, ]"
  return first and keys:match(".*[^, ]", first)
end

---The values among some keys, without the braces and field names of bpftrace's own records.
---@param text string
---@return string
local function without_field_names(text)
  return (text:gsub("{ %.[%w_]+ =", ""):gsub(", %.[%w_]+ =", ","):gsub(" }", ""))
end

---A line that starts a record, or that goes on with its keys after a stack.
---@class profkit.stacks.KeyLine
---@field map? string the name, if it starts a record
---@field keys? string
---@field keys_among_fields? string the same, if the record has fields
---@field has_fields boolean
---@field is_last boolean
---@field value? number unless the record is a histogram, or statistics

---@param line string
---@return profkit.stacks.KeyLine?
local function key_line(line)
  if not line:find "^ ?[]@,})]" then
    return nil
  end
  local map, text = line:match "^@([%w_]*)%[(.*)"
  if not (map or line:find "^[],]" or line:find "^ ?[})]+[], ]") then
    return nil
  end
  local keys, value = (text or line):match "^(.*)%]:(.*)"
  keys = keys or text or line
  return {
    map = map,
    keys = trimmed(keys),
    keys_among_fields = trimmed(without_field_names(keys)),
    has_fields = keys:find "{ %.[%w_]+ =" ~= nil,
    is_last = value ~= nil,
    value = value and tonumber(value:match "^ *(%-?%d+)%s*$"),
  }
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
  local key_lines = setmetatable({}, { __mode = "v" }) -- a cache, as most values are small and repeat
  local map, first_line, keys, has_fields ---@type any, any, any, any

  local function skip_stray_frames()
    local count = records.drop()
    return count > 0 and records.skip("frames outside any key", count)
  end

  local function start_record(name, line)
    if map then
      input:fail "expected a frame or the end of a key, not the start of another"
    elseif not maps[name] then
      maps[name] = records.new_series(name ~= "" and name or "samples")
      maps[name].name, maps[name].prints, maps[#maps + 1] = name, {}, maps[name]
    end
    skip_stray_frames()
    map, first_line, keys, has_fields = maps[name], line, nil, false
  end

  local function add_record(value)
    local key = keys and table.concat(keys, ", ")
    if key and not labels[key] then
      labels[key] = builder:labels { key = key }
    end
    -- Each printing is sorted by value, and ends with a blank line.
    if map ~= last_map or value < map.values[#map.values] then
      table.insert(map.prints, #map.values + 1)
    end
    if not map.has_stacks and records.end_stack() then
      map.has_stacks, kept[#kept + 1] = true, map
    end
    records.add(value, labels[key], map)
    last_map, map = map, nil
  end

  local function read_keys(found)
    has_fields = has_fields or found.has_fields
    local more = found[has_fields and "keys_among_fields" or "keys"]
    if more then
      keys = keys or {}
      table.insert(keys, more)
    end
    if found.value then
      add_record(found.value)
    elseif found.is_last then
      records.skip(first_line)
      records.drop()
      map = nil
    else
      records.end_stack()
    end
  end

  records.scan(function(line)
    local found = key_lines[line] or key_line(line)
    if found and (map or found.map) then
      key_lines[line] = found
      if found.map then
        start_record(found.map, line)
      end
      read_keys(found)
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
