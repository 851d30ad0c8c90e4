--- What the jdk.ActiveSetting events of a recording say of its samples. The JVM, async-profiler and
--- Datadog's profiler each spell that in their own way.

local pk = require "profkit"

---@class profkit.jfr.Settings
---@field private by_type table<string, table<string, string>>
---@field private all table<string, string> whichever type they are for
local Settings = {}
Settings.__index = Settings

---async-profiler's events that are timers, and its intervals unless told otherwise, in ns.
local IS_CPU_TIMER = { cpu = true, ["cpu-clock"] = true, ctimer = true, itimer = true }
local DEFAULT_CPU, DEFAULT_WALL = 10000000, 50000000

---@param text string?
---@return integer?
local function positive(text)
  local number = text and math.tointeger(tonumber(text))
  return number and number > 0 and number or nil
end

---@param text string? such as `20 ms`
---@return integer? # in ns
local function period_of(text)
  local digits, unit = (text or ""):match "^%s*(%d+)%s*(%a+)%s*$"
  local count = positive(digits)
  local factor = count and pk.units.factor(unit, "ns")
  return factor and math.tointeger(1.0 * count * factor) or nil
end

---@param chunk profkit.JfrChunk
---@return profkit.jfr.Settings? # nil if the chunk has none, as async-profiler's after the first
function Settings.read(chunk)
  local events, settings = chunk:events("jdk.ActiveSetting", "id", "name", "value"), Settings.new()
  for _, event in ipairs(events) do
    local owner = chunk.names[event.id] or ""
    if type(event.name) == "string" and type(event.value) == "string" then
      settings.by_type[owner] = settings.by_type[owner] or {}
      settings.by_type[owner][event.name], settings.all[event.name] = event.value, event.value
    end
  end
  return events[1] and settings
end

---@return profkit.jfr.Settings
function Settings.new()
  return setmetatable({ by_type = {}, all = {} }, Settings)
end

---@param name string of a type of event
---@return boolean
function Settings:is_enabled(name)
  return (self.by_type[name] or {}).enabled == "true"
end

---The depth at which async-profiler cuts stacks off.
---@return integer?
function Settings:max_depth()
  return positive(self.all.jstackdepth)
end

---Whether a jdk.ExecutionSample is of the wall clock, beside others that are not. async-profiler
---gives a state only to those.
---@param state string?
---@return boolean
function Settings:is_wall_sample(state)
  return self:has_wall_clock() and not self:is_wall_only() and state ~= "STATE_DEFAULT"
end

---Whether async-profiler samples every thread, running or not.
---@return boolean
function Settings:has_wall_clock()
  return self.all.wall ~= nil or self.all.event == "wall"
end

---Whether it takes no other samples of time.
---@return boolean
function Settings:is_wall_only()
  return self:has_wall_clock() and (self.all.event or "wall") == "wall"
end

---The ns that one sample stands for, if it is taken by a timer.
---@param name string of a type of event
---@return integer?
function Settings:interval(name)
  local own, all = self.by_type[name] or {}, self.all
  if own.period or name:find "^datadog%." then
    return period_of(own.period) or positive(own.interval)
  end
  local is_wall_only = self:is_wall_only()
  if name == "profiler.WallClockSample" or name == "jdk.ExecutionSample" and is_wall_only then
    return self:has_wall_clock() and (positive(all.wall or all.interval) or DEFAULT_WALL) or nil
  elseif name == "jdk.ExecutionSample" and IS_CPU_TIMER[all.event] then
    return positive(all.interval) or DEFAULT_CPU
  end
end

return Settings
