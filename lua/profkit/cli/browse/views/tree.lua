--- The call tree or its inverse, whose branches open and close. It starts with the hot path open.

local Grid = require "profkit.cli.browse.grid"
local List = require "profkit.cli.browse.list"
local pk = require "profkit"
local util = require "profkit.base.util"

local THRESHOLD = 0.1 -- percent; Enter on a row that sums what is below it divides it by 10

---Gives each row its `place`, its `parent`, and a `node` that stands for its path. Nodes belong to the
---page, so a branch stays open when the profile changes.
---@param rows table[]
---@param root table
local function link(rows, root)
  local path = { [0] = { node = root } }
  for place, row in ipairs(rows) do
    local parent, key = path[row.depth - 1], row.omitted and "" or pk.identity(row)
    parent.node[key] = parent.node[key] or {}
    row.place, row.node, row.parent = place, parent.node[key], row.depth > 1 and parent or nil
    parent.has_children, path[row.depth] = true, row
  end
end

---@param row table
---@return boolean
local function is_open(row)
  return row.node.is_open or (row.node.is_open == nil and row.hot)
end

---@param rows table[]
---@return table[]
local function visible(rows)
  local list, deepest = {}, 1
  for _, row in ipairs(rows) do
    if row.depth <= deepest then
      list[#list + 1], deepest = row, row.depth + (is_open(row) and 1 or 0)
    end
  end
  return list
end

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View
return function(browser, page)
  page.root, page.options.threshold = page.root or {}, page.options.threshold or THRESHOLD
  local rows = browser.session.profile:rows("calltree", page.options) --[[@as table]]
  link(rows, page.root)
  local about = util.merged(rows:about(), { tree = false })
  about.columns = util.filter(about.columns, function(column)
    return column.field ~= "hot" and column.field ~= "of_parent"
  end)
  local grid = Grid.new(visible(rows), about)
  local view = grid:view {
    hint = "Enter open  E C all  5 source  F focus  H hide  u undo",
    notes = about.notes,
  }

  -- The indentation is counted from the shallowest row on the screen, so deep names keep their room.
  function grid.indent(row)
    local least = row.depth
    for i = grid.list.first, math.min(grid.list.first + grid.list.height - 1, #grid.rows) do
      least = math.min(least, grid.rows[i].depth)
    end
    local mark = row.omitted and "+ "
      or not row.has_children and "  "
      or is_open(row) and "- "
      or "+ "
    return (" "):rep(row.depth - least) .. mark
  end

  function grid.style(row)
    return row.omitted and "faint" or row.hot and "bold" or nil
  end

  local function reveal(wanted)
    local above = wanted.parent
    while above do
      above.node.is_open, above = true, above.parent
    end
    grid:set_rows(visible(rows))
    grid:find(function(row)
      return row == wanted
    end)
  end

  local function set_branch(row, open)
    repeat
      local last = row
      last.node.is_open, row = open, rows[last.place + 1]
    until not row or row.depth <= grid:row().depth
  end

  local function unfold(row)
    if row.omitted then
      page.options.threshold, page.view = page.options.threshold / 10, nil
      page.node = rows[row.place - 1] and rows[row.place - 1].node
    end
    row.node.is_open = true
  end

  grid:find(function(row)
    return row.node == page.node
  end)

  function view.search(matches, direction)
    local from = grid:row() and grid:row().place or 0
    local place = List.next_match(#rows, from, direction, function(at)
      return matches(rows[at].name)
    end)
    return place and (reveal(rows[place]) or true)
  end

  function view.key(key, y, x)
    local hit = key == "press" and grid:click(y, x)
    local row = grid:row()
    local toggles = key == "enter" or key == "+" or hit == "again"
    if not row then
      return false
    elseif (toggles or key == "left" or key == "-") and row.has_children and is_open(row) then
      row.node.is_open = false
    elseif key == "left" then
      row = row.parent or row
    elseif toggles or key == "right" then
      unfold(row)
    elseif key == "E" or key == "C" then
      set_branch(row, key == "E")
    else
      local is_used = hit or grid.list:key(key)
      page.node = grid:row().node
      return is_used
    end
    page.node = page.view and row.node or page.node
    reveal(row)
    return true
  end

  return view
end
