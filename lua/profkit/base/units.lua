--- Numbers for people and for programs, written alike in every locale.

---@class profkit.Units
local units = {}

local NANOSECONDS = { ns = 1, us = 1000, ms = 1000000, s = 1000000000 }
local TIMES = { { "s", 1e9 }, { "ms", 1e6 }, { "us", 1e3 }, { "ns", 1 } }
local SIZES =
  { { "TiB", 2 ^ 40 }, { "GiB", 2 ^ 30 }, { "MiB", 2 ^ 20 }, { "KiB", 2 ^ 10 }, { "B", 1 } }

---string.format for one float, with a point even if the host's locale has a comma.
---@param format string
---@param value number
---@return string
function units.decimal(format, value)
  local numeral = format:format(value)
  if numeral:find(".", 1, true) then
    return numeral
  end
  return (numeral:gsub("(%d)[^%w.+%% -]+(%d)", "%1.%2"))
end

---@param unit string
---@return boolean
function units.is_time(unit)
  return NANOSECONDS[unit] ~= nil
end

---What to multiply by to get from one unit to another; nil if they do not measure the same thing.
---@param from string
---@param to string
---@return number?
function units.factor(from, to)
  local a, b = NANOSECONDS[from], NANOSECONDS[to]
  if a and b then
    return a >= b and a // b or a / b
  end
  return from == to and (from == "bytes" or from == "count") and 1 or nil
end

---The shortest numeral that reads back as exactly this number.
---@param value number
---@return string
function units.exact(value)
  if math.type(value) == "integer" then
    return ("%d"):format(value)
  end
  local numeral = units.decimal("%.16g", value)
  if tonumber(numeral) ~= value then
    return units.decimal("%.17g", value)
  end
  local shorter = #numeral > 15 and units.decimal("%.15g", value) or numeral
  return tonumber(shorter) == value and shorter or numeral
end

---Three significant digits, or more if they are all before the point.
---@param value number
---@return string
local function rounded(value)
  local size = math.abs(value)
  if size < 0.9995 then
    return units.decimal("%.3g", value)
  elseif size < 9.995 then
    return units.decimal("%.2f", value)
  end
  return units.decimal(size < 99.95 and "%.1f" or "%.0f", value)
end

---"1,234,567", or "12.5".
---@param value number
---@return string
function units.count(value)
  local whole = math.tointeger(value)
  local digits = whole and ("%d"):format(whole)
    or rounded(value):gsub("(%.%d-)0+$", "%1"):gsub("%.$", "")
  if #digits <= 3 then
    return digits
  end
  local sign, integer, rest = digits:match "^(-?)(%d*)(.*)"
  return sign .. integer:reverse():gsub("%d%d%d", "%0,"):reverse():gsub("^,", "") .. rest
end

---A cost in the unit that suits its size: "1.25 ms", "3.00 MiB", "1,024".
---@param value number
---@param unit string?
---@return string
function units.format(value, unit)
  local scales = NANOSECONDS[unit] and TIMES or unit == "bytes" and SIZES
  if not scales or value == 0 then
    return units.count(value)
  end
  local base = value * 1.0 * (NANOSECONDS[unit] or 1)
  for i, scale in ipairs(scales) do
    if math.abs(base) >= scale[2] * 0.9995 or i == #scales then
      local amount = base / scale[2]
      local is_whole_units = i == #scales or math.abs(amount) >= 999.5
      return (is_whole_units and units.count(amount) or rounded(amount)) .. " " .. scale[1]
    end
  end
  return ""
end

---"12.5%". With a whole of 0 there is no share, and this gives "-".
---@param part number
---@param whole number
---@return string
function units.percent(part, whole)
  return whole == 0 and "-"
    or units.decimal("%.1f", part / whole * 100):gsub("^-0%.0$", "0.0") .. "%"
end

---A bar that fills `share` (0 to 1) of `width` columns, in eighths of a column.
---@param share number
---@param width integer
---@return string
function units.bar(share, width)
  local eighths = share > 0 and math.floor(math.min(share, 1) * width * 8 + 0.5) or 0
  local rest = eighths % 8
  return ("█"):rep(eighths // 8) .. (rest > 0 and utf8.char(0x2590 - rest) or "")
end

---The smallest absolute cost that reaches a percentage of the total. It allows for rounding, so that
---a cost exactly on the threshold is kept.
---@param total number
---@param percent number
---@return number
function units.least(total, percent)
  return math.abs(total * (percent / 100)) * (1 - 1e-12)
end

return units
