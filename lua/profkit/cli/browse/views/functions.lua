--- The functions, above the callers and callees of the selected one.

local Grid = require "profkit.cli.browse.grid"
local pk = require "profkit"
local report_view = require "profkit.cli.browse.views.report"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

local LEAST_HEIGHT = 12 -- with less, the functions get it all
local WIDTH_FOR_CALLS, LEAST_PLACE = 120, 12

---@param profile profkit.Profile
---@param row table
---@param question "callers"|"callees"
---@return profkit.Grid
local function pane(profile, row, question)
  local name = { field = "name", title = question, kind = "name" }
  local columns = screen.width >= WIDTH_FOR_CALLS and { "total", "calls", name }
    or { "total", name }
  return Grid.new(
    profile[question](profile, row),
    { profile = profile, noun = question, columns = columns }
  )
end

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View
return function(browser, page)
  local profile = browser.session.profile
  local table_view, functions = report_view(browser, page)
  if profile.shape == "flat" or not functions then
    return table_view
  end
  local view = util.merged(table_view)
  view.hint = "Enter source  a instructions  Tab callers  F focus  H hide"
  local grids, active, paned = { functions }, 1, nil

  -- The panes wait for a pause, so that they delay neither the first picture nor a key that repeats.
  function view.settle()
    local row = functions:row()
    if row == paned then
      return false
    end
    grids[2], grids[3], paned = pane(profile, row, "callers"), pane(profile, row, "callees"), row
    return true
  end

  function view.draw(area)
    local lower = area.height >= LEAST_HEIGHT and area.height * 2 // 5 or 0
    local rule, half = area.top + area.height - lower, area.width // 2
    functions:draw(util.merged(area, { height = area.height - lower }), active ~= 1)
    if lower > 0 and paned then
      screen.put(rule, 1, ("─"):rep(area.width), "faint")
      local name = screen.fit(paned.name, area.width - 6, 0.5)
      local x = screen.put(rule, 3, " " .. name .. " ", "bold")
      local place = paned.file or paned.module or ""
      if place ~= "" and area.width - x > LEAST_PLACE then
        screen.put(rule, x, screen.fit(place, area.width - x - 2, 0) .. " ", "faint")
      end
      for i = 2, 3 do
        local part = { top = rule + 1, left = 1 + (i - 2) * half, height = lower - 1, width = half }
        grids[i]:draw(part, active ~= i)
      end
    end
  end

  function view.row()
    return grids[active]:row()
  end

  function view.search(matches, direction)
    active = 1
    return functions:search(matches, direction)
  end

  ---Selects the caller or callee among the functions.
  local function follow()
    local identity = pk.identity(grids[active]:row())
    active = 1
    functions:find(function(row)
      return pk.identity(row) == identity
    end)
  end

  function view.key(key, y, x)
    for i = 2, key == "press" and #grids or 0 do
      local hit = grids[i]:click(y, x)
      if hit == "again" and active == i then
        key = "enter"
      elseif hit == "row" or hit == "again" then
        active = i
        return true
      end
    end
    if key == "tab" or key == "btab" then
      view.settle()
      repeat
        active = (active - 1 + (key == "tab" and 1 or -1)) % #grids + 1
      until active == 1 or grids[active]:row()
    elseif active == 1 or key == "press" or key == "o" then
      active = 1
      return table_view.key(key, y, x)
    elseif key == "enter" or key == "right" then
      follow()
    elseif key == "escape" or key == "left" then
      active = 1
    else
      return grids[active].list:key(key)
    end
    return true
  end

  return view
end
