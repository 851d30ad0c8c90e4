--- bpftrace's maps. Keys are joined by commas, and a stack starts on a new line unless it is empty.
---
---   @cpu[
---       vfs_write+916
---   ,
---       main+212
---   , shopd]: 11

local START = "^@([%w_]*)%[(.*)"

---The values among some keys, without the braces and field names of bpftrace's own records.
---@param text string
---@return string
local function without_field_names(text)
  return (text:gsub("{ %.[%w_]+ =", ""):gsub(", %.[%w_]+ =", ","):gsub(" }", ""))
end

---Reads the rest of a record. Gives nil if the file stops within it.
---@param input profkit.Input
---@param text string what follows the opening bracket
---@return { stacks: string[][], labels: table<string, string>?, value: string, map: string? }?
local function read_record(input, text)
  local stacks, keys, has_fields = {}, {}, false
  while true do
    local last_keys, value = text:match "^(.*)%]: *(.-)%s*$"
    text = last_keys or text
    has_fields = has_fields or text:find "{ %.[%w_]+ =" ~= nil
    keys[#keys + 1] = (has_fields and without_field_names(text) or text):match "^[, ]*(.*[^, ])"
    if value then
      return {
        stacks = stacks,
        labels = keys[1] and { key = table.concat(keys, ", ") },
        value = value,
      }
    end
    local stack, line = {}, input:line()
    while line and not (line:find "^[],]" or line:find "^ ?[})]+[], ]") do
      if line:find(START) then
        input:fail "expected a frame or the end of a key, not the start of another"
      elseif line:find "%S" then
        stack[#stack + 1] = line
      end
      line = input:line()
    end
    if not line then
      return nil
    elseif stack[1] then
      stacks[#stacks + 1] = stack
    end
    text = line
  end
end

---@param line string
---@return any
local function is_banner(line)
  return line:find "^Attach%a+ %d+ probe" or line:find "^%^C%s*$" or line:find "Ctrl%-C"
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param records profkit.stacks.Records
return function(input, builder, records)
  input:skip_text_above(builder, function(line)
    return line:find "^@"
  end, is_banner)
  local metrics, stackless = {}, {}
  for line in input:lines() do
    local map, text = line:match(START)
    local record = map and read_record(input, text)
    if not map then
      if line:find "%S" and not is_banner(line) then
        records:skip(line)
      end
    elseif not record then
      records:warn_of_cut()
    elseif not record.value:find "^%-?%d+$" then
      records:skip(line) -- a histogram, or statistics
    elseif record.stacks[1] then
      metrics[map] = metrics[map]
        or { name = map ~= "" and map or "samples", kind = "sampled", period = 1 }
      records:add(record.stacks, record.value, record.labels, metrics[map])
    else
      record.map, stackless[#stackless + 1] = map, record
    end
  end
  -- Only now is it known whether these have empty stacks, or are of maps that have none.
  for _, record in ipairs(stackless) do
    if metrics[record.map] then
      records:add({}, record.value, record.labels, metrics[record.map])
    else
      builder:warn(("%s: left out the map @%s, which has no stacks"):format(input.name, record.map))
    end
  end
end
