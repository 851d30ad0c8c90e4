--- The rows of any report, a comparison or a line of Lua, as a table that can be sorted.

local Grid = require "profkit.cli.browse.grid"
local Rows = require "profkit.output.rows"
local dialogs = require "profkit.cli.browse.dialogs"
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

local STATUS_STYLES = { slower = "hot", faster = "good" }
local MOST_SINGLE_CALLS = 1000

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.Rows? # nothing for a report that only writes text
local function rows_of(browser, page)
  local session, sort = browser.session, page.options.sort
  if page.rows_of or page.report == "diff" then
    local rows = page.rows_of and page.rows_of(session.profile) or session.diff:rows()
    rows = Rows.is_rows(rows) and rows or pk.rows(rows)
    return sort and rows:sort(sort) or rows
  end
  local report, options = pk.reports[page.report], select(2, browser:report())
  if not report.rows then
    return (util.attempt(session.profile.rows, session.profile, page.report, options))
  end
  local limit = page.report == "slowest" and MOST_SINGLE_CALLS or 0
  return session.profile:rows(page.report, util.merged(options, { limit = limit }))
end

---The columns that the report can be sorted by.
---@param page profkit.Page
---@param rows profkit.Rows
---@return string[]
local function sorts_of(page, rows)
  local own = not page.rows_of and ((pk.reports[page.report] or {}).options or {}).sort
  local fields = {}
  for _, column in ipairs(rows:about().columns) do
    fields[#fields + 1] = column.only ~= "data" and column.field or nil
  end
  return type(own) == "table" and own.choices or fields
end

---Enter goes to what a row stands for: a range of time, a label, a function's calls or its source.
---@param browser profkit.Browser
---@param page profkit.Page
local function enter(browser, page)
  local row, fn = browser:selection()
  if row.between then
    browser:filter { name = "between", argument = row.between }
    browser:open(browser:tab "tree")
  elseif row.label then
    browser:keep_label(row)
  elseif fn and page.report == "latency" then
    browser:open { kind = "report", report = "slowest", options = { of = fn } }
  elseif fn then
    browser:open(browser:tab "source")
  end
end

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View view
---@return profkit.Grid? grid
return function(browser, page)
  local rows = rows_of(browser, page)
  if not rows then
    local options = util.merged(select(2, browser:report()), { width = screen.width - 1 })
    local text = browser.session.profile:report(page.report, options)
    return require "profkit.cli.browse.views.text"(browser, { text = text })
  end
  local grid, about = Grid.new(rows), rows:about()
  local view = grid:view {
    hint = ("Enter %s  o sort  / search  F focus  H hide  u undo"):format(
      page.report == "latency" and "slowest" or page.report == "slowest" and "zoom in" or "source"
    ),
    notes = util.joined(util.joined(about.notes, about.footnotes), about.warnings),
  }
  browser.message = browser.message or about.warnings[1]
  function grid.style(row)
    return page.report == "diff" and STATUS_STYLES[row.status] or nil
  end
  local subject = not page.starts_at_top and not page.options.of and browser.subject
  page.starts_at_top = nil
  if subject then
    grid:find(function(row)
      return row.name == subject.name
        and browser.session:function_of(row) == browser.session:function_of(subject)
    end)
  end

  local function sort_by(field)
    if util.set(sorts_of(page, rows))[field] then
      page.options.sort, page.view, page.starts_at_top = field, nil, true
    end
  end

  function view.key(key, y, x)
    local hit, field
    if key == "press" then
      hit, field = grid:click(y, x)
    end
    if key == "enter" or key == "right" or hit == "again" then
      enter(browser, page)
    elseif hit == "title" then
      sort_by(field)
    elseif key == "o" then
      sort_by(dialogs.choose_name(browser, "Sort by", sorts_of(page, rows)))
    else
      return hit or grid.list:key(key)
    end
    return true
  end

  return view, grid
end
