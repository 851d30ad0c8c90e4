--- Keeps the cost that arose in a range of time, such as `1.5s..3s`, `..500ms` or `30%..55%`.

local lpeg = require "lpeg"
local pk = require "profkit"

local NANOSECONDS = { ns = 1, us = 1e3, ["µs"] = 1e3, ms = 1e6, s = 1e9, min = 6e10, h = 3.6e12 }

local grammar
do
  local C, P = lpeg.C, lpeg.P
  local space, digits = P " " ^ 0, lpeg.R "09" ^ 1
  local number = digits * ("." * digits) ^ -1 + "." * digits
  local bound = space * lpeg.Ct((C(number) * space * C((1 - lpeg.S " .") ^ 0)) ^ -1) * space
  grammar = bound * ".." * bound * -1
end

---@param bound string[] a numeral and its unit, or neither
---@param duration integer
---@param open integer what no bound stands for
---@param is_count boolean the profile's times are not ns, and a bound is a number alone
---@return integer?
local function nanoseconds(bound, duration, open, is_count)
  if not bound[1] then
    return open
  end
  local amount, unit = tonumber(bound[1]), bound[2]
  if is_count and unit ~= "%" then
    return unit == "" and math.tointeger(amount) or nil
  end
  local factor = unit == "%" and duration / 100 or NANOSECONDS[unit] or amount == 0 and 0
  if unit == "%" and amount >= 100 then
    return math.maxinteger -- the last sample is at 100%, and belongs to the range that ends there
  elseif unit == "ns" and math.type(amount) == "integer" then
    return amount --[[@as integer]]
  end
  return factor and (math.tointeger((amount * factor + 0.5) // 1) or math.maxinteger) or nil
end

---@type profkit.Filter
return {
  about = "keep the cost in a range of time, such as 1.5s..3s, ..500ms or 30%..55%",
  argument = "FROM..TO",
  needs = { "time" },
  apply = function(profile, range)
    local duration, first, last = profile.duration or 0, grammar:match(tostring(range))
    local is_count = profile.time_unit ~= nil
    local from = first and nanoseconds(first, duration, 0, is_count)
    local to = last and nanoseconds(last, duration, math.maxinteger, is_count)
    if is_count and not (from and to) then
      local hint =
        "this profile's time is in %s; expected a range such as 1000..5000 or 30%%..55%%, not %s"
      return nil, hint:format(pk.text.printable(profile.time_unit), pk.text.quote(range))
    elseif not (from and to) then
      local hint =
        "expected a range with units (ns, us, ms, s, min, h or %%), such as 1.5s..3s, not %s"
      return nil, hint:format(pk.text.quote(range))
    elseif from > to then
      return nil, pk.text.quote(range) .. " ends before it starts"
    end
    local result = profile:timed():rewrite { between = { from = from, to = to } }
    if from > duration then
      return result:with_warning("the profile lasts only " .. profile:format_time(duration))
    end
    return result
  end,
}
