--- The source of a function, with the cost of each line, and the calls that were made from it.

local Grid = require "profkit.cli.browse.grid"
local expand_tabs = require "profkit.reports.shared.expand_tabs"
local listing = require "profkit.cli.browse.views.listing"
local pk = require "profkit"
local placed = require "profkit.reports.shared.placed"
local util = require "profkit.base.util"

local TAB_WIDTH = 4
local COLUMNS = {
  "self",
  "total",
  { field = "number", title = "line", kind = "number" },
  { field = "code", title = "", kind = "text" },
}

---@class profkit.SourceFile
---@field path string
---@field costs table<integer, table> by line
---@field calls table<integer, table[]> by line

---The files in which a function has cost, its own first.
---@param profile profkit.Profile
---@param fn profkit.Function
---@param costs table[]
---@return profkit.SourceFile[]
local function files_of(profile, fn, costs)
  local files = {}
  local file_at = util.memo(function(path)
    table.insert(files, { path = path, costs = {}, calls = {} })
    return files[#files]
  end)
  if fn.file then
    file_at(fn.file)
  end
  for _, row in ipairs(costs) do
    file_at(row.file or "?").costs[row.line] = row
  end
  local calls = profile:columns("lines", { of = fn, calls = true })
  for i = 1, calls.count do
    local by_line, line = file_at(calls.file[i] or "?").calls, calls.line[i]
    if calls.total[i] ~= 0 then
      by_line[line] = by_line[line] or {}
      local figures = { total = calls.total[i], estimated = calls.estimated[i], style = "faint" }
      table.insert(by_line[line], util.merged(calls.callee[i], figures))
    end
  end
  return files
end

---A file may have 100,000 lines, so one with no cost and no calls takes no more than its row.
---@param rows table[]
---@param file profkit.SourceFile
---@param number integer
---@param line string
local function add_line(rows, file, number, line)
  local cost, calls, code = file.costs[number], file.calls[number], expand_tabs(line, TAB_WIDTH)
  local row = { file = file.path, line = number, number = number, code = code }
  rows[#rows + 1] = row
  if cost then
    row.self, row.self_estimated = cost.self ~= 0 and cost.self or nil, cost.self_estimated
    row.total, row.estimated, row.heat = cost.total, cost.estimated, cost.total or cost.self
  end
  if calls then
    for _, call in ipairs(pk.rows(calls, { columns = { "total" } }):sort "total") do
      table.insert(rows, util.merged(call, { code = code:match "^ *" .. "  → " .. call.name }))
    end
  end
end

---@param rows table[]
---@param file profkit.SourceFile
---@param source string[] empty if it was not found
---@param is_whole boolean otherwise only the lines that have a cost are added
local function add_lines(rows, file, source, is_whole)
  local last, others = is_whole and #source or 0, {}
  for number = 1, last do
    add_line(rows, file, number, source[number])
  end
  for number in pairs(file.costs) do
    others[#others + 1] = (number < 1 or number > last) and number or nil
  end
  table.sort(others)
  for _, number in ipairs(others) do
    add_line(rows, file, number, source[number] or "")
  end
end

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View
return function(browser, page)
  local fn = page.options.of or error("There is no function to show the source of.", 0)
  local profile = placed(browser.session.profile)
  page.as_flags = nil
  if profile ~= browser.session.profile then -- the place has moved out of the function's name
    local place = pk.names.place(fn.name) or fn
    fn = profile:functions():where(function(row)
      return row.name == place.name and row.file == place.file
    end)[1] or place
    page.as_flags = { of = "=" .. place.name .. (place.file and " && file=" .. place.file or "") }
  end
  local costs, problem = util.attempt(profile.line_costs, profile, fn)
  local sources, directory = browser:sources()
  local rows, notes = {}, { problem }
  local _, recorded = pk.system.inspect(profile.sources[1] or "")
  for i, file in ipairs(files_of(profile, fn, costs or {})) do
    local source, modified = sources:lines(file.path)
    if i > 1 then
      table.insert(rows, { code = file.path, style = "accent" })
    elseif not source then
      local advice = sources:advice { file.path }
      table.insert(notes, ("No source under %s: %s."):format(directory, advice))
    elseif modified and recorded and modified > recorded then
      table.insert(notes, "The file is newer than the profile, so its lines may have moved.")
    end
    add_lines(rows, file, source or {}, i == 1)
  end
  notes = util.joined(notes, costs and costs:about().footnotes or {})
  local grid = Grid.new(rows, { profile = profile, noun = "lines", columns = COLUMNS })
  local function go_to(place)
    grid:find(function(row)
      return row.number and row.number == place.line and row.file == place.file
    end)
  end
  go_to(fn)
  local title = fn.name .. "  " .. (fn.file or fn.module or "")
  local view = listing(grid, title, notes, function(row)
    browser:open(row.name and util.merged(page, { options = {} }) or browser:tab "instructions")
  end)
  go_to(page.place or {})
  page.place = nil
  view.hint = "Tab next hottest  Enter callee  a instructions  v edit"
  return view
end
