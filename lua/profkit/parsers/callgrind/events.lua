--- Turns callgrind's events into metrics. The format has no units, so they are read from names.

local lpeg = require "lpeg"

local C, Cc, Ct, P, R, S = lpeg.C, lpeg.Cc, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S

---What an `event:` line says, as in `event: Miss = Rd + 2 * Wr : Cache misses`.
---@class profkit.CallgrindDefinition
---@field name string
---@field formula? string
---@field long_name? string

-- stylua: ignore
local UNITS = {
  ns = { "ns", 1 }, nanoseconds = { "ns", 1 }, us = { "us", 1 }, ["µs"] = { "us", 1 },
  microseconds = { "us", 1 }, ms = { "ms", 1 }, milliseconds = { "ms", 1 },
  s = { "s", 1 }, seconds = { "s", 1 }, hrs = { "s", 3600 },
  b = { "bytes", 1 }, bytes = { "bytes", 1 }, kb = { "bytes", 1 << 10 }, mb = { "bytes", 1 << 20 },
  gb = { "bytes", 1 << 30 }, tb = { "bytes", 1 << 40 }, pb = { "bytes", 1 << 50 },
}
local XDEBUG_2 = { Time = "us", Memory = "bytes" }
local MAX_DEPTH = 32

local blanks = S " \t" ^ 0
local event_name = (1 - S " \t=:+*") ^ 1
local definition = Ct(
  lpeg.Cg(event_name, "name")
    * blanks
    * ("=" * lpeg.Cg((1 - P ":") ^ 0, "formula")) ^ -1
    * (":" * blanks * lpeg.Cg(P(1) ^ 0, "long_name")) ^ -1
)
local number = "0x" * R("09", "af", "AF") ^ 1 + P "-" ^ -1 * R "09" ^ 1
local coefficient = number / tonumber * blanks * P "*" ^ -1 * blanks + Cc(1)
local term = blanks * Ct(coefficient * C(event_name)) * blanks
local formula = Ct(term * ("+" * term) ^ 0) * -1

local events = {}

---@param text string what follows `event:`
---@return profkit.CallgrindDefinition?
function events.definition(text)
  return definition:match(text)
end

---Knows `ns`, `cpu(ms)`, `sysTime (elapsed ms)` and `Time_(10ns)`, which is ns times 10.
---@param name string
---@return string? unit
---@return integer? factor
local function unit_in(name)
  local lower = name:lower()
  local digits, word = (lower:match "%(([^()]+)%)%s*$" or ""):match "%f[^%s%z](%d*)(%S+)$"
  local known = UNITS[word or #lower > 1 and lower]
  if known then
    return known[1], known[2] * (math.tointeger(tonumber(digits)) or 1)
  end
end

---@param event profkit.CallgrindDefinition
---@param creator string
---@return profkit.Metric metric
---@return integer factor
function events.metric(event, creator)
  local unit, factor = unit_in(event.name)
  if not unit and creator:find "^xdebug" then
    unit = XDEBUG_2[event.name]
  elseif not unit and event.long_name then
    unit, factor = unit_in(event.long_name)
  end
  local metric, lower = { name = event.name, unit = unit }, event.name:lower()
  if lower:find "^samples" then
    metric.kind, metric.period = "sampled", 1
  elseif lower:find "time" or lower:find "tick" or lower:find "cycle" then
    metric.kind = "timed"
  end
  return metric, factor or 1
end

---Gives the function from an event's name to the weight that each column of costs has in it. That
---gives nil for a formula that is malformed or circular, or uses an event which is not there.
---@param columns string[] the names on the `events:` line
---@param defined table<string, profkit.CallgrindDefinition>
---@return fun(name: string): table<integer, number>?
function events.weights(columns, defined)
  local known = {}
  for column, name in ipairs(columns) do
    known[name] = { [column] = 1 }
  end
  local function weights_of(name, depth)
    local text = defined[name] and defined[name].formula
    local terms = not known[name] and text and depth < MAX_DEPTH and formula:match(text)
    if not terms then
      return known[name]
    end
    local sum = {}
    for _, product in ipairs(terms) do
      local weights = weights_of(product[2], depth + 1)
      if not weights then
        return nil
      end
      for column, weight in pairs(weights) do
        sum[column] = (sum[column] or 0) + product[1] * weight
      end
    end
    known[name] = sum
    return sum
  end
  return function(name)
    return weights_of(name, 0)
  end
end

return events
