--- What SystemTap scripts print for flame graphs: frames, then a tab and the value. Native frames
--- are as `print_stack` gives them, and a script's own, such as OpenResty's of Lua, are any text.
---
---    0x4f1c2a : ngx_http_handler+0x1a/0x90 [/usr/sbin/nginx]
---   @/srv/gate/init.lua:3
---   <tab>11

---@param line string
---@return any
local function is_message(line)
  return line:find "^%u+: " or line:find "^Pass %d: " or line:find "^Found exact match"
end

---A native frame without its address and its function's size.
---@param line string
---@return string
local function frame_text(line)
  local text = line:match "^%s*0x%x+ : +(%S.*)" or line
  text = text:match "^(.*%S) %(inexact%)%s*$" or text
  return (text:gsub("(%+0x%x+)/0x%x+", "%1"))
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param records profkit.stacks.Records
return function(input, builder, records)
  input:skip_text_above(builder, function(line)
    return line:find "^%s+%S" or line:find "^%S+%s*$" or line:find "^0x%x+ "
  end, is_message)
  records.scan(function(line)
    local value = tonumber(line:match "^\t(%d+)%s*$")
    if value then
      records.add(value)
    elseif is_message(line) then
      records.skip(line)
    elseif line:find "%S" then
      return frame_text(line)
    end
  end)
  if records.end_stack() then
    builder:cut(input:locate "the file is cut off; its last record is left out")
  end
end
