--- A row of bars for each thread, or each top function, over time; and a range of it to keep.

local List = require "profkit.cli.browse.list"
local dialogs = require "profkit.cli.browse.dialogs"
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local time_columns = require "profkit.reports.shared.time_columns"
local util = require "profkit.base.util"

local BARS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
local MOST_FUNCTIONS, SHARE_WIDTH, TICK_GAP = 50, 8, 12
local STEPS = { left = -1, right = 1, sleft = -10, sright = 10, ["["] = -10, ["]"] = 10 }

---@param lists number[][]
---@return number
local function highest_of(lists)
  local highest = 0
  for _, costs in ipairs(lists) do
    highest = math.max(highest, table.unpack(costs))
  end
  return highest
end

---Any cost at all gets a bar, so that a gap means none.
---@param costs number[]
---@param highest number
---@return string[]
local function bars_of(costs, highest)
  return util.map(costs, function(cost)
    return cost > 0 and BARS[math.max(math.floor(cost / highest * #BARS + 0.5), 1)] or " "
  end)
end

---Threads may share a name, and then it takes their ids to give each a row.
---@param labels table<string, string[]>
---@return string
local function usual_rows(labels)
  local names, ids = #(labels.thread or {}), #(labels.tid or {})
  return ids > math.max(names, 1) and "tid" or names > 1 and "thread" or "function"
end

---@param profile profkit.Profile
---@return table<string, string> by id
local function thread_titles(profile)
  local titles = {}
  for _, set in ipairs(profile:columns("samples", { lines = true }).labels:distinct():list()) do
    if set.tid and set.thread then
      titles[set.tid] = set.thread .. " " .. set.tid
    end
  end
  return titles
end

---@param profile profkit.Profile
---@param by string
---@param buckets integer
---@return table[] rows
---@return profkit.CostOverTime
local function chart_of(profile, by, buckets)
  local limit = by == "function" and MOST_FUNCTIONS or 0
  local costs = profile:over_time { buckets = buckets, by = by, limit = limit }
  local top, highest = highest_of { costs.all }, highest_of(costs.series)
  local whole = costs.is_level and top or profile.percent_base
  local all = costs.is_level and top or profile.total - costs.untimed
  local share = pk.units.percent(all, whole)
  local rows =
    { { title = "all", costs = costs.all, bars = bars_of(costs.all, top), share = share } }
  local titles = by == "tid" and thread_titles(profile) or {}
  for _, series in ipairs(costs.series) do
    if (series.peak or series.cost) ~= 0 then
      table.insert(
        rows,
        util.merged(series.fn or { label = by, name = series.name }, {
          title = pk.text.printable(titles[series.name] or series.name),
          costs = series,
          bars = bars_of(series, highest),
          share = pk.units.percent(series.peak or series.cost, whole),
        })
      )
    end
  end
  return rows, costs
end

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View
return function(browser, page)
  local profile = browser.session.profile:timed()
  local labels = profile:labels()
  page.options.by = page.options.by or usual_rows(labels)
  local view = { hint = "arrows move  Enter marks a range  F keeps a row  o rows by" }
  local rows, costs, list, width, margin, top
  local cursor, anchor = 1, nil

  local function measure()
    width, margin = screen.width, math.min(screen.width // 4, 40) + SHARE_WIDTH + 1
    rows, costs = chart_of(profile, page.options.by, math.max(width - margin - 1, 1))
    list, cursor, anchor = List.new(#rows), math.min(cursor, #costs.all), nil
    view.notes = time_columns.warnings(profile, costs)
  end
  measure()
  browser.message = browser.message or view.notes[1]

  local function range()
    return math.min(anchor or cursor, cursor), math.max(anchor or cursor, cursor)
  end

  local function keep_range()
    local first, last = range()
    local from, to = costs.edges[first], costs.edges[last + 1]
    local ending = to < profile.duration and time_columns.exactly(to, profile.time_unit) or ""
    browser:filter {
      name = "between",
      argument = time_columns.exactly(from, profile.time_unit) .. ".." .. ending,
    }
  end

  local function draw_axis(y)
    screen.put(y, margin + 1, ("─"):rep(#costs.all), "faint")
    for bucket = 1, #costs.all - TICK_GAP // 2, TICK_GAP do
      screen.put(y, margin + bucket, "┬", "faint")
      local time = pk.units.format(costs.edges[bucket], profile.time_unit and "count" or "ns")
      screen.put(y + 1, margin + bucket, time, "faint")
    end
    local first, last = range()
    screen.put(y, margin + first, ("^"):rep(last - first + 1), "bold")
  end

  local function describe_range()
    local first, last = range()
    local row, cost = rows[list.cursor], 0
    for bucket = costs.is_level and last or first, last do
      cost = cost + row.costs[bucket]
    end
    return ("%s to %s: %s%s in %s%s"):format(
      profile:format_time(costs.edges[first]),
      profile:format_time(costs.edges[last + 1]),
      costs.estimated and "~" or "",
      pk.units.format(cost, profile.unit),
      row.title,
      anchor and ". Enter keeps this range." or ""
    )
  end

  function view.draw(area)
    if area.width ~= width then
      measure()
    end
    top = area.top + 1
    local first, last = list:window(area.height - 4)
    local from, to = range()
    local room = margin - SHARE_WIDTH - 1
    local short = pk.names.short_names(util.map(table.move(rows, first, last, 1, {}), function(row)
      return row.title
    end))
    for i = first, last do
      local row, y, is_selected = rows[i], top + i - first, i == list.cursor
      local name = (is_selected and ">" or " ") .. pk.names.fit(row.title, short[row.title], room)
      local x = screen.put(y, 1, name, is_selected and "selected" or nil, room + 1)
      screen.put(y, x, ("%7s"):format(row.share), is_selected and "selected" or nil)
      screen.put(y, margin + 1, table.concat(row.bars), "accent")
      screen.put(y, margin + from, table.concat(row.bars, "", from, to), "selected")
    end
    draw_axis(top + last - first + 1)
    screen.put(area.top + area.height - 1, 2, describe_range(), "bold")
  end

  function view.row()
    return rows[list.cursor]
  end

  function view.search(matches, direction)
    return list:find(function(at)
      return matches(rows[at].title)
    end, direction)
  end

  local function choose_rows()
    local choices = util.joined({ "function" }, util.sorted_keys(labels))
    local choice = dialogs.choose_name(browser, "A row for each", choices)
    if choice then
      page.options.by, page.view = choice, nil
    end
  end

  local function go(bucket)
    cursor = math.max(math.min(bucket, #costs.all), 1)
  end

  function view.key(key, y, x)
    if STEPS[key] then
      go(cursor + STEPS[key])
    elseif key == "home" or key == "end" then
      go(key == "home" and 1 or #costs.all)
    elseif key == "enter" and anchor then
      keep_range()
    elseif key == "enter" or key == "space" then
      anchor = cursor
    elseif key == "escape" and anchor then
      anchor = nil
    elseif key == "press" then
      list:go(rows[list.first + y - top] and list.first + y - top or list.cursor)
      go(x > margin and x - margin or cursor)
      anchor = x > margin and cursor or nil
    elseif key == "release" and anchor then
      go(x - margin)
      anchor = anchor ~= cursor and anchor or nil
    elseif key == "o" then
      choose_rows()
    else
      return list:key(key)
    end
    return true
  end

  return view
end
