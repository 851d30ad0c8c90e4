--- What the source and the instructions of a function share: rows in their own order, which start at
--- the hottest, and where Tab goes to the next hottest.

local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

local HOT, WARM = 0.2, 0.02 -- of the cost in the listing

---@param grid profkit.Grid
---@param title string
---@param notes string[] why something is missing
---@param enter fun(row: table)
---@return profkit.View
return function(grid, title, notes, enter)
  local hottest, sum, rank = {}, 0, 1
  local function heat(row)
    return row.heat or row.self or 0
  end
  for place, row in ipairs(grid.rows) do
    if heat(row) > 0 then
      hottest[#hottest + 1], sum = { place = place, heat = heat(row) }, sum + heat(row)
    end
  end
  hottest = pk.rows(hottest, { columns = { "heat" } }):sort "heat" --[[@as table]]
  grid.list:go(hottest[1] and hottest[1].place or grid.list.cursor)

  function grid.style(row)
    return row.style or heat(row) > sum * HOT and "hot" or heat(row) > sum * WARM and "warm" or nil
  end

  local view = grid:view {}

  function view.draw(area)
    screen.put(area.top, 2, screen.fit(title, area.width - 1, 0.5), "accent")
    local lines = {}
    for _, note in ipairs(notes) do
      lines = util.joined(lines, screen.wrap(note, area.width - 2))
    end
    for i, line in ipairs(lines) do
      screen.put(area.top + i, 2, line, "faint")
    end
    grid:draw(util.merged(area, { top = area.top + #lines + 1, height = area.height - #lines - 1 }))
  end

  function view.key(key, y, x)
    local hit = key == "press" and grid:click(y, x)
    if (key == "tab" or key == "btab") and hottest[1] then
      rank = (rank - 1 + (key == "tab" and 1 or -1)) % #hottest + 1
      grid.list:go(hottest[rank].place)
    elseif (key == "enter" or key == "right" or hit == "again") and grid:row() then
      enter(grid:row() --[[@as table]])
    else
      return hit or grid.list:key(key)
    end
    return true
  end

  return view
end
