--- DTrace's aggregations. Each stack starts on a new line, so a blank line parts two of them. Other
--- keys have lines of their own, or share the last with the value.
---
---   shopd
---                 genunix`write+0x2e
---
---                 shopd`main+0x1c
---                  11

local FRAME_INDENT = "^" .. (" "):rep(14) .. "%S"

---@param line string
---@return any
local function is_frame(line)
  if line:find(FRAME_INDENT) then
    return not line:find "^ +%-?%d+%f[%s\0]"
  end
  return line:find "^%s+[^%s`]+`" or line:find "^%s+0x%x+%s*$"
end

---@param line string
---@return any
local function is_banner(line)
  return line:find "^ *CPU +ID +FUNCTION:NAME"
    or line:find "^ *%d+ +%d+ +%S*:%S+%s*$"
    or line:find "^dtrace: .* matched %d+ probe"
    or line:find "^%^C%s*$"
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param records profkit.stacks.Records
return function(input, builder, records)
  input:skip_text_above(builder, function(line)
    return line:find "^%s+%S" and not is_banner(line)
  end, is_banner)
  local keys = {}
  records.scan(function(line)
    if is_frame(line) then
      return line
    elseif line:find "^ +%[ .* %]%s*$" then
      builder:warn(input.name .. ": left out the notes that a ustack helper put under frames")
    elseif not line:find "%S" or is_banner(line) then
      records.end_stack()
    elseif line:find "^%S" then
      records.skip(line)
    elseif line:find "%- Distribution %-" then
      input:fail "this is a histogram; aggregate the stacks with count() or sum()"
    else
      local has_stack = records.end_stack()
      local text = line:match "^%s*(.*%S)":gsub("%s%s+", ", ")
      local last_keys, value = (", " .. text):match "^(.*), (%-?%d+)$"
      if not value or is_frame(input:peek_line() or "") then
        keys[#keys + 1] = text
      elseif last_keys ~= "" and not has_stack then
        records.skip(line) -- of an aggregation that has no stacks
      else
        keys[#keys + 1] = last_keys:match "^, (.+)"
        records.add(
          tonumber(value) --[[@as number]],
          keys[1] and builder:labels { key = table.concat(keys, ", ") }
        )
        keys = {}
      end
    end
  end)
  if records.end_stack() or keys[1] then
    records.warn_of_cut()
  end
end
