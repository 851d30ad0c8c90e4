--- A trend as one page that needs no network and runs no script: a chart for each cost that moved, and
--- for the costliest functions. All text from a profile goes through `escape`.

local identity = require "profkit.base.identity"
local layout = require "profkit.compare.layout"
local private = require "profkit.base.private"
local tables = require "profkit.compare.trend.tables"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local escape = text.xml

local WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 480, 150, 66, 470, 10, 126
local MOST_DOTS = 100 -- versions that get a dot, which names them under the pointer

local HEAD = [[
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="profkit">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>%s</title>
<style>
:root { color-scheme: light dark; --faint: #7b828c; --up: #d9502f; --down: #2f83d0; }
body { font: 14px/1.45 system-ui, sans-serif; max-width: 96rem; margin: 1.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.35rem; } h2 { font-size: 1.1rem; margin-top: 1.8rem; } h3 { font-size: 1em; margin: 0; }
p { margin: 0.15rem 0; } h3, p { overflow-wrap: anywhere; } small { color: var(--faint); font-weight: normal; }
section { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%%), 1fr)); }
article { border: 1px solid #8884; border-radius: 6px; padding: 0.7rem; }
svg { width: 100%%; } text { fill: var(--faint); font-size: 12px; } .axis { stroke: #8886; }
polyline { fill: none; stroke: var(--faint); stroke-width: 1.5; }
circle { fill: currentColor; stroke: transparent; stroke-width: 10; }
.up { color: var(--up); } .down { color: var(--down); }
path { fill: none; stroke: currentColor; stroke-width: 3; opacity: 0.7; }
</style>
]]

---@param row table
---@return string
local function direction(row)
  return row.change > 0 and "up" or "down"
end

---A cost in each version, on an axis from 0, with its changes drawn over it.
---@param trend profkit.Trend
---@param costs number[]
---@param changes table[]
---@return string
local function chart(trend, costs, changes)
  local low, high, points = 0, 0, {}
  for _, cost in ipairs(costs) do
    low, high = math.min(low, cost), math.max(high, cost)
  end
  for _, row in ipairs(changes) do
    low, high = math.min(low, row.base, row.new), math.max(high, row.base, row.new)
  end
  local function x(place)
    return units.decimal("%.1f", LEFT + (RIGHT - LEFT) * (place - 1) / (#costs - 1))
  end
  local function y(cost)
    return units.decimal(
      "%.1f",
      BOTTOM - (BOTTOM - TOP) * (high > low and (cost - low) / (high - low) or 0)
    )
  end
  local parts = { ('<svg viewBox="0 0 %d %d" role="img">'):format(WIDTH, HEIGHT) }
  local function add(format, ...)
    parts[#parts + 1] = format:format(...)
  end
  for _, cost in ipairs { low, high } do
    add('<line class="axis" x1="%d" x2="%d" y1="%s" y2="%s"/>', LEFT, RIGHT, y(cost), y(cost))
    local label = escape(units.format(cost, trend.unit))
    add('<text x="%d" y="%s" dy="4" text-anchor="end">%s</text>', LEFT - 6, y(cost), label)
  end
  local function short_label(place)
    return escape(text.shorten(text.printable(trend.labels[place]), 28, 0))
  end
  add('<text x="%d" y="%d">%s</text>', LEFT, HEIGHT - 6, short_label(1))
  add('<text x="%d" y="%d" text-anchor="end">%s</text>', RIGHT, HEIGHT - 6, short_label(#costs))
  for place, cost in ipairs(costs) do
    points[place] = x(place) .. "," .. y(cost)
  end
  add('<polyline points="%s"/>', table.concat(points, " "))
  for _, row in ipairs(changes) do
    local from, to = x(row.since_place) .. "," .. y(row.base), x(row.place) .. "," .. y(row.new)
    add('<path class="%s" d="M%s L%s"/>', direction(row), from, to)
  end
  if #costs <= MOST_DOTS then
    for place, cost in ipairs(costs) do
      local title = escape(("%s: %s"):format(trend.labels[place], units.format(cost, trend.unit)))
      add('<circle cx="%s" cy="%s" r="2"><title>%s</title></circle>', x(place), y(cost), title)
    end
  end
  return table.concat(parts) .. "</svg>"
end

---@param trend profkit.Trend
---@param row table with a name and costs
---@param changes table[]
---@return string
local function card(trend, row, changes)
  local name = escape(private.file_name(tables.name(row)))
  local file = escape(private.file_name(row.file or ""))
  local lines = util.map(changes, function(change)
    return ('<p><b class="%s">%s</b> %s</p>'):format(
      direction(change),
      escape(("%s: %s"):format(tables.when(trend, change), tables.what(trend, change))),
      escape(
        ("%s%s → %s, %s of the total%s"):format(
          change.estimated and "~" or "",
          units.format(change.base, trend.unit),
          units.format(change.new, trend.unit),
          layout.signed_share(change.change, trend.totals[change.since_place]),
          change.caller and ", called by " .. private.file_name(change.caller) or ""
        )
      )
    )
  end)
  return ("<article><h3>%s <small>%s</small></h3>%s%s</article>\n"):format(
    name,
    file,
    chart(trend, row.costs, changes),
    table.concat(lines)
  )
end

---The rows of each function's cost together, in the order in which they first occur.
---@param rows table[]
---@return table[][]
local function by_cost(rows)
  local groups = util.grouped(rows, function(row)
    return row.cost .. identity(row)
  end)
  for _, group in ipairs(groups) do
    table.sort(group, function(a, b)
      return a.place < b.place
    end)
  end
  return groups
end

---@type profkit.Report
return {
  options = { limit = { argument = "N", type = "integer", default = 30 } },
  run = function(subject, options, out)
    local trend = subject --[[@as profkit.Trend]]
    local headline, costliest =
      escape(tables.headline(trend)), tables.costliest(trend, options.limit)
    out:write(HEAD:format(headline), "<h1>", headline, "</h1>\n")
    for _, line in ipairs(tables.summary(trend)) do
      out:write("<p>", escape(line), "</p>\n")
    end
    local groups = by_cost(tables.changes(trend))
    local of_total = groups[1] and groups[#groups][1].cost == "total" and table.remove(groups) or {}
    local shown = options.limit > 0 and math.min(options.limit, #groups) or #groups
    local title = groups[1] and "What changed"
      or of_total[1] and "Only the total changed"
      or "No changes"
    out:write("<h2>", title, "</h2>\n<section>\n", card(trend, costliest[1], of_total))
    for i = 1, shown do
      out:write(card(trend, groups[i][1], groups[i]))
    end
    out:write "</section>\n"
    if shown < #groups then
      out:write(("<p>%d of %d functions shown.</p>\n"):format(shown, #groups))
    end
    out:write "<h2>The functions with the most self cost</h2>\n<section>\n"
    for i = 2, #costliest do
      out:write(card(trend, costliest[i], {}))
    end
    out:write "</section>\n</html>\n"
  end,
}
