--- Draws a row of bars for each series, over an axis of time.

local pk = require "profkit"

local NAME_WIDTH = 24
local BARS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

---The columns that are not bars: a name and a share.
local chart = { MARGIN = NAME_WIDTH + 9 }

local BELOW_ZERO = "▔"

---Any cost at all gets a bar, so that a gap means none.
---@param costs number[]
---@param highest number
---@return string
local function bars(costs, highest)
  local cells = {}
  for i, cost in ipairs(costs) do
    cells[i] = cost > 0 and BARS[math.max(math.floor(cost / highest * #BARS + 0.5), 1)]
      or cost < 0 and BELOW_ZERO
      or " "
  end
  return table.concat(cells)
end

---@param lists number[][]
---@return number
local function highest_of(lists)
  local highest = 0
  for _, costs in ipairs(lists) do
    for _, cost in ipairs(costs) do
      highest = math.max(highest, cost)
    end
  end
  return highest
end

---A round step of time, 1, 2 or 5 times a power of ten, that is at least `least`.
---@param least number
---@return number
local function round_step(least)
  local power = 10 ^ math.floor(math.log(math.max(least, 1), 10))
  for _, factor in ipairs { 1, 2, 5 } do
    if power * factor >= least then
      return power * factor
    end
  end
  return power * 10
end

---@param time number
---@param step number
---@param is_count boolean times are not ns
---@return string
local function tick_text(time, step, is_count)
  if is_count and time > 0 then
    local power = math.min(math.floor(math.log(step * 10, 1000) + 1e-9), 4)
    return ("%.14g"):format(time / 1000 ^ power):gsub(",", ".")
      .. (" kMGT"):sub(power + 1, power + 1)
  end
  local unit = step >= 1e8 and "s" or step >= 1e5 and "ms" or step >= 100 and "us" or "ns"
  local amount = time / pk.units.factor(unit, "ns")
  return time == 0 and "0" or pk.units.exact(math.tointeger(amount) or amount) .. unit
end

---@param edges integer[]
---@param is_count boolean
---@return string ruler
---@return string times
local function axis(edges, is_count)
  local LEAST_GAP = 9
  local count, from = #edges - 1, edges[1]
  local per_bucket = math.max(edges[#edges] - from, 1) / count
  local step, ruler, times = round_step(per_bucket * LEAST_GAP), pk.list(count, "─"), ""
  if math.floor((edges[#edges] - 1) / step) <= math.ceil(from / step) then -- one tick is no scale
    step = round_step(step / 2.5)
  end
  for tick = math.ceil(from / step), math.floor((edges[#edges] - 1) / step) do
    local column = math.min(math.floor((tick * step - from) / per_bucket), count - 1)
    if column > #times or times == "" then
      ruler[column + 1] = "┬"
      times = times .. (" "):rep(column - #times) .. tick_text(tick * step, step, is_count)
    end
  end
  return table.concat(ruler), times
end

---@param profile profkit.Profile
---@param costs profkit.CostOverTime
---@param options table
---@param out profkit.Out
function chart.draw(profile, costs, options, out)
  local lines, count, shown = {}, #costs.all, 0
  local name_width = out.width and math.max(out.width - count - 10, NAME_WIDTH) or NAME_WIDTH + 8
  local top, highest = highest_of { costs.all }, highest_of(costs.series)
  local whole = costs.is_level and top or profile.percent_base
  local function add(name, cost, drawn)
    name = pk.text.shorten(pk.text.printable(name), name_width, 0.6)
    local share = cost and pk.units.percent(cost, whole) or ""
    local padding = (" "):rep(name_width - pk.text.width(name))
    table.insert(lines, (("%s%s %6s  %s"):format(name, padding, share, drawn):gsub(" +$", "")))
  end
  add("all", costs.is_level and top or profile.total - costs.untimed, bars(costs.all, top))
  for _, series in ipairs(costs.series) do
    if (series.peak or series.cost) ~= 0 then
      add(series.name, series.peak or series.cost, bars(series, highest))
      shown = shown + series.cost
    end
  end
  local ruler, times = axis(costs.edges, profile.time_unit ~= nil)
  add("", nil, ruler)
  add("", nil, times)
  local figure = options.inclusive and "total by function" or "self cost by " .. options.by
  figure = costs.is_level
      and ("the level by %s, each with its peak as a share of the highest"):format(options.by)
    or figure
  out:summary(
    profile,
    ("%s, over %s"):format(figure, profile:format_time(costs.edges[count + 1] - costs.edges[1]))
  )
  out:verbatim(lines)
  local mark, rest = costs.estimated and "~" or "", profile.total - costs.untimed - shown
  local full = mark .. pk.units.format(top, profile.unit)
  if highest ~= top then
    full = ("%s in the first row, and %s in the others"):format(
      full,
      mark .. pk.units.format(highest, profile.unit)
    )
  end
  local column = profile:format_time((costs.edges[count + 1] - costs.edges[1]) / count)
  local notes = { ("A column is %s. A full bar is %s."):format(column, full) }
  if costs.is_level then
    local start = costs.edges[1] > 0 and ", counted from the start of the range" or ""
    table.insert(notes, ("Each column is taken where the level is highest in it%s."):format(start))
  end
  if table.concat(lines):find(BELOW_ZERO, 1, true) then
    table.insert(notes, BELOW_ZERO .. " is below zero.")
  end
  if rest > profile.total * 1e-9 and not options.inclusive and not costs.is_level then
    local share = pk.units.percent(rest, profile.percent_base)
    table.insert(notes, share .. " is in rows that are not shown: see --limit.")
  end
  table.insert(notes, "--between FROM..TO zooms in, and the report phases finds where to.")
  out:text(table.unpack(notes))
end

return chart
