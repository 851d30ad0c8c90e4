--- The instructions of a function, above the source line of the selected one.

local Grid = require "profkit.cli.browse.grid"
local listing = require "profkit.cli.browse.views.listing"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

local WIDTH_FOR_SOURCE = 130 -- with less, the instructions need the room

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View
return function(browser, page)
  local fn = page.options.of or error("There is no function to show the instructions of.", 0)
  local rows = browser.session.profile:rows("instructions", (select(2, browser:report())))
  local about = util.merged(rows:about())
  about.columns = util.filter(about.columns, function(column)
    return column.field ~= "name" and (column.field ~= "source" or screen.width >= WIDTH_FOR_SOURCE)
  end)
  local grid, title = Grid.new(rows, about), fn.name .. "  " .. (fn.module or fn.file or "")
  local view = listing(grid, title, util.joined(about.warnings, about.footnotes), function(row)
    local source = browser:tab "source"
    source.place = row
    browser:open(source)
  end)
  local draw_listing = view.draw

  function view.draw(area)
    draw_listing(util.merged(area, { height = area.height - 1 }))
    local row, y = grid:row() or {}, area.top + area.height - 1
    local x =
      screen.put(y, 2, row.name and row.name ~= fn.name and row.name .. ": " or "", "accent")
    screen.put(y, x, row.source or "", "bold")
  end

  view.hint = "Tab next hottest  Enter source  v edit"
  return view
end
