--- Draws a flame graph. The picture is whole without its script, as it must be in a README.

local directory = select(2, ...):match "^.*[/\\]"

local assets = require "profkit.reports.shared.assets"
local caption = require "profkit.reports.shared.caption"
local frames_of = require "profkit.reports.shared.frames"
local memo = require "profkit.reports.shared.memo"
local paints = require "profkit.reports.shared.paints"
local pk = require "profkit"

local xml = pk.text.xml

local WIDTH, MARGIN, ROW, HEADER, LINE, CHARACTER = 1200, 12, 18, 62, 17, 6.7 -- pixels
local SPAN = WIDTH - 2 * MARGIN
---Names of frames below this share of the width are not shortened, which is slow.
local SHORTENED_FROM = 0.0001
local MAX_DEPTH, LINE_LENGTH, LEGEND_LENGTH = 500, 165, 22

local OPENING = [[
<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d">
<title>%s</title>
<metadata id="generator" content="profkit"/>
<style>
%s</style>
<rect id="paper" width="100%%" height="100%%"/>
<g id="top">
<rect id="backing" width="100%%" height="56"/>
<text id="heading" x="12" y="26">%s</text>
<text class="note" x="12" y="46">%s</text>
</g>
]]

---@param value number not negative
---@return string
local function pixels(value)
  local whole = math.floor(value * 10000 + 0.5)
  return ("%d.%04d"):format(whole // 10000, whole % 10000)
end

---@param profile profkit.Profile
---@param frames profkit.Frames
---@return fun(i: integer): string
local function describer(profile, frames)
  local mark, unit = frames.estimated and "~" or "", profile.unit
  local costs = memo(function(cost)
    return mark .. caption.cost(profile, cost)
  end)
  return function(i)
    local new, base = frames.total[i], frames.base and frames.base[i]
    return not base and costs[new]
      or ("%s%s → %s%s, %s"):format(
        mark,
        pk.units.format(base, unit),
        mark,
        pk.units.format(new, unit),
        caption.change(base, new, unit)
      )
  end
end

---Where widths are not costs, a search needs the costs: the base's, if any, and then the new one.
---@param frames profkit.Frames
---@param i integer
---@return string
local function costs_attribute(frames, i)
  if frames.width == frames.total then
    return ""
  end
  local base = frames.base and pk.units.exact(frames.base[i]) .. " " or ""
  return (' data-costs="%s%s"'):format(base, pk.units.exact(frames.total[i]))
end

---@param profile profkit.Profile
---@param frames profkit.Frames
---@param paint_of fun(fn: profkit.Function): string
---@param y_of fun(depth: integer): integer
---@return string frames
---@return string short_names a line for each distinct name in order, empty if it has no shorter form
local function drawn(profile, frames, paint_of, y_of)
  local describe, scale = describer(profile, frames), SPAN / frames.width[0]
  local short_names = {}
  local wide, least = { "all" }, frames.width[0] * SHORTENED_FROM
  for i = 1, frames.count do
    if frames.width[i] >= least then
      table.insert(wide, pk.text.printable(frames.fn[i].name))
    end
  end
  local short_of = pk.names.short_names(wide)
  local names = memo(function(name)
    local short = short_of[name] or name
    table.insert(short_names, short ~= name and xml(short) or "")
    return { full = name, short = short, xml = xml(name) }
  end)
  local name_of = memo(function(fn)
    return names[pk.text.printable(fn.name)]
  end)
  local places = memo(function(fn)
    local place = caption.place(fn)
    if fn.file and fn.module then
      place = place .. " · " .. fn.module
    end
    return place and "\n" .. xml(place) or ""
  end)
  local widths = memo(function(width)
    return pixels(width * scale)
  end)
  local parts, next_x = {}, { [0] = MARGIN }
  for i = 0, frames.count do
    local fn, depth, width = frames.fn[i], frames.depth[i], frames.width[i] * scale
    local x, y, room = next_x[depth], y_of(depth), (width - 6) // CHARACTER
    next_x[depth], next_x[depth + 1] = x + width, x
    local name = fn and name_of[fn] or names.all
    local text = room > 0 and pk.names.fit(name.full, name.short, math.floor(room))
    parts[i + 1] = ('<g%s><title>%s\n%s%s</title><rect class="%s" x="%s" y="%d" width="%s" height="18"%s/>%s</g>\n'):format(
      costs_attribute(frames, i),
      name.xml,
      describe(i),
      places[fn] or "",
      paints.by_figures(frames, i) or fn and paint_of(fn) or "plain",
      pixels(x),
      y,
      widths[frames.width[i]],
      width > 3 and ' stroke-width="1"' or "",
      text and ('<text x="%s" y="%d">%s</text>'):format(pixels(x + 3), y + 13, xml(text)) or ""
    )
  end
  return table.concat(parts), table.concat(short_names, "\n")
end

---@param legend profkit.Legend
---@param y integer
---@return string
local function drawn_legend(legend, y)
  local parts, x = {}, MARGIN
  for i, entry in ipairs(legend) do
    local text = pk.text.shorten(pk.text.printable(entry.label), LEGEND_LENGTH)
    local width = math.floor(pk.text.width(text) * CHARACTER) + 28
    if x + width > WIDTH then
      break
    end
    parts[i] = ('<rect class="%s" x="%d" y="%d" width="10" height="10" rx="2"/>'):format(
      entry.paint,
      x,
      y - 9
    ) .. ('<text class="note" x="%d" y="%d">%s</text>\n'):format(x + 14, y, xml(text))
    x = x + width
  end
  return table.concat(parts)
end

---@param profile profkit.Profile
---@param options table
---@param frames profkit.Frames
---@return string[]
local function footnotes(profile, options, frames)
  local lines = { frames.width[0] == 0 and "There is no cost to draw." or nil }
  table.move(frames.notes, 1, #frames.notes, #lines + 1, lines)
  local filters = caption.filters(profile, options.diff)
  if #filters > 0 then
    lines[#lines + 1] = "Filters: " .. table.concat(filters, "; ")
  end
  for _, warning in ipairs((options.diff or profile).warnings) do
    lines[#lines + 1] = "Warning: " .. warning
  end
  return lines
end

---@param profile profkit.Profile
---@param options table
---@param out profkit.Out
return function(profile, options, out)
  local base = options.diff and options.diff.base
  local frames = frames_of(
    profile,
    { threshold = options.threshold, inverted = options.inverted, depth = MAX_DEPTH, base = base }
  )
  local paint_of, legend =
    paints.by_origin(frames.fn, options.inverted and frames.total or frames.self)
  legend = base and paints.CHANGE_LEGEND or legend
  local deepest = 0
  for i = 1, frames.count do
    deepest = math.max(deepest, frames.depth[i])
  end
  local notes, y = footnotes(profile, options, frames), HEADER + (deepest + 1) * ROW + LINE + 2
  local height = y + (#notes + (#legend > 0 and 1 or 0)) * LINE + MARGIN
  local title = xml(pk.text.shorten(pk.text.printable(caption.title(profile, options)), 80))
  local summary = ("%s: %s%s%s"):format(
    profile.metric,
    caption.total(profile, options.diff),
    options.diff and "; " .. caption.verdict(options.diff) or "",
    options.inverted and " · inverted: callers are below" or ""
  )
  local styles = assets.styles(directory, { "../shared/palette.css", "svg.css" })
  out:write(OPENING:format(WIDTH, height, WIDTH, height, title, styles, title, xml(summary)))

  out:write(
    ('<g id="frames" stroke-width="0"%s>\n'):format(frames.pruned and ' class="pruned"' or "")
  )
  local groups, short_names = "", ""
  if frames.width[0] > 0 then
    groups, short_names = drawn(profile, frames, paint_of, function(depth)
      return HEADER + (options.inverted and depth or deepest - depth) * ROW
    end)
  end
  out:write(groups, '</g>\n<metadata id="short-names">', short_names, "</metadata>\n")
  out:write(drawn_legend(legend, y))
  y = y + (#legend > 0 and LINE or 0)
  for _, note in ipairs(notes) do
    local line = pk.text.shorten(pk.text.printable(note), LINE_LENGTH)
    out:write(('<text class="note" x="12" y="%d">%s</text>\n'):format(y, xml(line)))
    y = y + LINE
  end
  out:write(('<text id="status" x="12" y="%d"/>\n'):format(y))
  out:write("<script><![CDATA[\n", assets.script(directory, "svg.js"), "]]></script>\n</svg>\n")
end
