--- The instructions of a function, from the report of that name.

local Grid = require "profkit.cli.browse.grid"
local listing = require "profkit.cli.browse.views.listing"
local util = require "profkit.base.util"

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View
return function(browser, page)
  local fn = page.options.of or error("There is no function to show the instructions of.", 0)
  local options = util.merged(select(2, browser:report()), { limit = 0 })
  local rows = browser.session.profile:rows("instructions", options)
  local title = fn.name .. "  " .. (fn.module or fn.file or "")
  local view = listing(Grid.new(rows), title, rows.warnings, function(row)
    local source = browser:tab "source"
    source.place = row
    browser:open(source)
  end)
  view.hint, view.notes = "Tab next hottest  Enter source  v edit", rows:about().footnotes
  return view
end
