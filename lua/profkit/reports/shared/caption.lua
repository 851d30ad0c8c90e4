--- What a picture or a page is of: its title and its total, as plain text.

local pk = require "profkit"

local caption = {}

---@param profile profkit.Profile
---@return string
local function name_of(profile)
  local path = profile.sources[1] or profile.source or "profile"
  local first = path:match "^.*/(.+)" or path
  return #profile.sources > 1 and ("%s and %d more"):format(first, #profile.sources - 1) or first
end

---The title that was given, or else the name of the file.
---@param profile profkit.Profile
---@param options { title?: string, diff?: profkit.Diff }
---@return string
function caption.title(profile, options)
  return options.title
    or options.diff and name_of(options.diff.base) .. " → " .. name_of(profile)
    or name_of(profile)
end

---Where a function is defined: its file and line, or else its module.
---@param fn profkit.Function
---@return string?
function caption.place(fn)
  return fn.file and fn.line and fn.file .. ":" .. fn.line or fn.file or fn.module
end

---"+1.20 ms (+3.0%)"
---@param base number
---@param new number
---@param unit string
---@return string
function caption.change(base, new, unit)
  local sign = new > base and "+" or ""
  local share = base ~= 0 and (" (%s%s)"):format(sign, pk.units.percent(new - base, math.abs(base)))
  return sign .. pk.units.format(new - base, unit) .. (share or "")
end

---@param profile profkit.Profile
---@param diff profkit.Diff? the comparison whose new side it is
---@return string
function caption.total(profile, diff)
  local unit, whole = profile.unit, profile.unfiltered_total
  local total = (profile.self_estimated and "~" or "") .. pk.units.format(profile.total, unit)
  if diff then
    local base = diff.base.total
    local is_noise = diff.total.status == "same" and diff.total.change ~= 0
    return ("%s → %s, %s%s"):format(
      pk.units.format(base, unit),
      total,
      caption.change(base, profile.total, unit),
      is_noise and ", within the noise" or ""
    )
  elseif profile.percent_base ~= profile.total then
    local share = pk.units.percent(profile.total, profile.percent_base)
    return ("%s, %s of the base, %s"):format(
      total,
      share,
      pk.units.format(profile.percent_base, unit)
    )
  elseif whole ~= profile.total then
    local share = pk.units.percent(profile.total, whole)
    return ("%s, %s of %s"):format(total, share, pk.units.format(whole, unit))
  end
  return total
end

return caption
