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
  local series, id_label = records.series[1], "process"
  input:skip_text_above(builder, function(line)
    local unit = line:match "^Tracing [%a-]+ time %((%a+)%)"
    if unit and pk.units.is_time(unit) then -- offcputime, which also gives the ids of threads
      series.metric, id_label = { name = "time", unit = unit }, "tid"
    end
    local hertz = tonumber(line:match "^Sampling at ([1-9]%d?%d?%d?%d?%d?) Hertz")
    series.metric.interval = hertz and 1e9 / hertz or series.metric.interval
    return line:find "^%s+%S"
  end, is_banner)
  local labels
  records.scan(function(line)
    local value = tonumber(line:match "^%s+(%d+)%s*$")
    if value then
      records.add(value, labels)
      labels = nil
      return nil
    end
    local name, id = thread_of(line)
    if name then
      labels = builder:labels { thread = name, [id_label] = id }
    elseif line:find "^    waker: " or line:find "^    target: " then
      input:fail "these records join two threads' stacks; run the tool again with -f, for folded stacks"
    elseif line:find "^%s+%S" then
      return not line:find "^%s+%-%-%s*$" and line or nil
    elseif line:find "%S" and not is_banner(line) then
      records.skip(line)
    end
  end)
  if labels or records.end_stack() then
    records.warn_of_cut()
  end
end
