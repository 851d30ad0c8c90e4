--- What the page shows before its scripts run, or without them: its header and top functions.

local module = (...):match "^(.*)%."

local caption = require "profkit.reports.shared.caption"
local changes = require(module .. ".changes")
local pk = require "profkit"

local xml = pk.text.xml

local static = {}

local TOP = 50

local HEADER = [[
<header id="top">
<div><h1>%s</h1> <span class="kind">%s</span>
<span><span id="metric">%s</span> <span id="total">%s</span><span id="time">%s</span>
<span id="verdict">%s</span></span></div>
%s</header>
]]

local TABLE = [[
<table class="static">
<caption>%s of %s functions, by self cost. With JavaScript this page shows them all, their callers
and a flame graph.</caption>
<tr><th>Self<th>%%<th>Total<th>%%<th>Calls<th>Function<th>Where
%s</table>
]]

---@param profile profkit.Profile
---@param options table
---@return string
function static.header(profile, options)
  local diff, items = options.diff, {}
  for _, list in ipairs {
    { "filter", "", caption.filters(profile, diff) },
    { "note", "", profile.matches },
    { "note", "", diff and diff.notes or {} },
    { "note", "", { diff and "Tables other than Changes describe the new side." } },
    { "warning", "Warning: ", (diff or profile).warnings },
  } do
    for _, text in ipairs(list[3]) do
      items[#items + 1] = ('<li class="%s">%s%s</li>\n'):format(list[1], list[2], xml(text))
    end
  end
  local is_unfolded = profile.estimated and profile.shape == "stacks"
  return HEADER:format(
    xml(caption.title(profile, options)),
    xml(profile.format .. (is_unfolded and " · estimated " or " · ") .. profile.shape),
    xml(profile.metric),
    xml(caption.total(profile, diff)),
    diff and "" or xml((profile:describe_time())),
    diff and xml(changes.verdict(diff)) or "",
    #items > 0 and "<ul>\n" .. table.concat(items) .. "</ul>\n" or ""
  )
end

---@param profile profkit.Profile
---@param count integer of all its functions
---@return string
function static.top(profile, count)
  local waits = profile.metrics[profile:metric_index(profile.metric)].waits
  local function cells(cost, is_estimate)
    return not cost and "<td><td>"
      or ("<td>%s%s<td>%s"):format(
        is_estimate and "~" or "",
        pk.units.format(cost, profile.unit),
        pk.units.percent(
          waits and math.min(cost, profile.percent_base) or cost,
          profile.percent_base
        )
      )
  end
  local lines = {}
  for i, row in ipairs(profile:top(TOP)) do
    lines[i] = ("<tr>%s%s<td>%s<td>%s<td>%s\n"):format(
      cells(row.self, row.self_estimated),
      cells(row.total, row.estimated),
      row.calls and pk.units.count(row.calls) or "",
      xml(row.name),
      xml(caption.place(row) or "")
    )
  end
  return TABLE:format(#lines, pk.units.count(count), table.concat(lines))
end

return static
