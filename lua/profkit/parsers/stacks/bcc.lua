--- The output of bcc's profile, offcputime and stackcount. The frames may be followed by the
--- thread, and `--` may part the kernel's from the user's.
---
---       vfs_write
---       --
---       main
---       -                shopd (4102)
---           11

local pk = require "profkit"

---@param line string
---@return any
local function is_banner(line)
  return line:find "^Sampling at "
    or line:find "^Tracing "
    or line:find "^%^C%s*$"
    or line:find "^Detaching"
end

---The name and id on a thread's line: `- NAME (ID)`, or stackcount's `NAME [ID]`.
---@param line string
---@return string? name
---@return string? id
local function thread_of(line)
  local text = line:match "^%s+%-   +(.*%S)"
  if text then
    local name, id = text:match "^(.-) ?%((%d+)%)$"
    return name or text, id
  end
  return line:match "^%s+(.*) %[(%d+)%]%s*$"
end

---@param input profkit.Input
---@param builder profkit.Builder
---@param records profkit.stacks.Records
return function(input, builder, records)
  local id_label = "process"
  input:skip_text_above(builder, function(line)
    local unit = line:match "^Tracing [%a-]+ time %((%a+)%)"
    if unit and pk.units.is_time(unit) then -- offcputime, which also gives the ids of threads
      records.metric, id_label = { name = "time", unit = unit }, "tid"
    end
    local hertz = tonumber(line:match "^Sampling at ([1-9]%d?%d?%d?%d?%d?) Hertz")
    records.metric.interval = hertz and 1e9 / hertz or records.metric.interval
    return line:find "^%s+%S"
  end, is_banner)
  local stack = {}
  for line in input:lines() do
    local value = line:match "^%s+(%d+)%s*$"
    if value then
      local name, id = thread_of(stack[#stack] or "")
      if name then
        stack[#stack] = nil
      end
      records:add({ stack[1] and stack }, value, name and { thread = name, [id_label] = id })
      stack = {}
    elseif line:find "^    waker: " or line:find "^    target: " then
      input:fail "these records join two threads' stacks; run the tool again with -f, for folded stacks"
    elseif line:find "^%s+%S" then
      if not line:find "^%s+%-%-%s*$" then
        stack[#stack + 1] = line
      end
    elseif line:find "%S" and not is_banner(line) then
      records:skip(line)
    end
  end
  if stack[1] then
    records:warn_of_cut()
  end
end
