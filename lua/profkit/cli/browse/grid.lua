--- Any rows as a table with a cursor. Only the rows on the screen are turned into text.

local List = require "profkit.cli.browse.list"
local cells = require "profkit.output.cells"
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

---@class profkit.Grid
---@field rows table[]
---@field list profkit.List
---@field indent? fun(row: table, width: integer): string what is drawn before a row's name
---@field style? fun(row: table): string?
---@field private about profkit.RowsAbout
---@field private widths table<string, integer> the most so far, so that columns stay put while scrolling
---@field private shown table[] the columns on the screen
---@field private window? string what they were made for
---@field private area? profkit.Area
local Grid = {}
Grid.__index = Grid

local GAP, LEAST_COLUMNS = 2, 4
local LEAST_WIDTH = { name = 20, path = 12, text = 20 }

---@param rows table[]
---@param about profkit.RowsAbout? unless they are rows that have their own
---@return profkit.Grid
function Grid.new(rows, about)
  about = (about and pk.rows({}, about) or rows --[[@as profkit.Rows]]):about()
  local grid =
    setmetatable({ rows = rows, about = about, list = List.new(#rows), widths = {} }, Grid)
  if about.tree then
    function grid.indent(row)
      return ("  "):rep(row.depth - 1)
    end
  end
  return grid
end

---@param rows table[]
function Grid:set_rows(rows)
  self.rows, self.list.count, self.window = rows, #rows, nil
end

---@return table?
function Grid:row()
  return self.rows[self.list.cursor]
end

---@private
---@param rows table[]
---@return table[]
function Grid:columns_of(rows)
  local shown = {}
  for place, column in ipairs(self.about.columns) do
    local alone = pk.rows(rows, { profile = self.about.profile, columns = { column } })
    for part, texts in ipairs((cells.of_rows(alone))) do
      local key, width = place .. " " .. part, pk.text.width(texts.title)
      for _, text in ipairs(texts) do
        width = math.max(width, pk.text.width(text))
      end
      self.widths[key] = math.max(self.widths[key] or 0, width)
      table.insert(shown, util.merged(texts, { field = column.field, width = self.widths[key] }))
    end
  end
  return shown
end

---Leaves out paths, and then figures from the right, until the rest can be narrowed enough.
---@param columns table[]
---@param room integer
local function drop_columns(columns, room)
  local needed, last_path, last_figure = -GAP, nil, nil
  for i, column in ipairs(columns) do
    needed = needed + math.min(column.width, LEAST_WIDTH[column.kind] or room) + GAP
    last_path, last_figure =
      column.kind == "path" and i or last_path, column.right and i or last_figure
  end
  if needed > room and #columns > LEAST_COLUMNS and (last_path or last_figure) then
    table.remove(columns, last_path or last_figure)
    drop_columns(columns, room)
  end
end

---Narrows the widest text until the columns fit. A path counts double, so that names last longer.
---@param columns table[]
---@param room integer
local function fit(columns, room)
  drop_columns(columns, room)
  local excess = -GAP - room
  for _, column in ipairs(columns) do
    column.width = math.min(column.width, room)
    excess = excess + column.width + GAP
  end
  for _ = 1, excess do
    local widest, most = nil, 0
    for _, column in ipairs(columns) do
      local can_spare = column.width > (LEAST_WIDTH[column.kind] or room)
      local weight = column.width * (column.kind == "path" and 2 or 1)
        + (can_spare and 2 * room or 0)
      if not column.right and column.width > 1 and weight > most then
        widest, most = column, weight
      end
    end
    if widest then
      widest.width = widest.width - 1
    end
  end
end

---@private
---@param rows table[]
---@param width integer
---@return table[]
function Grid:lay_out(rows, width)
  local columns, indents, indented = self:columns_of(rows), {}, nil
  for _, column in ipairs(self.indent and columns or {}) do
    indented = indented or column.kind == "name" and column or nil
  end
  if indented then
    indented.width = width
  end
  fit(columns, width)
  for i, row in ipairs(indented and rows or {}) do
    indents[i] = pk.text.shorten(self.indent(row, indented.width), indented.width * 2 // 3, 0)
  end
  for _, column in ipairs(columns) do
    local short = column.kind == "name" and pk.names.short_names(column)
    for i, text in ipairs(column) do
      local indent = column == indented and indents[i] or ""
      local room = column.width - pk.text.width(indent)
      if short then
        column[i] = indent .. pk.names.fit(text, short[text], room)
      elseif column.kind == "path" then
        column[i] = pk.text.shorten(text, room, 0)
      end
    end
  end
  return columns
end

---@param area profkit.Area
---@param is_idle boolean? another grid has the keys
function Grid:draw(area, is_idle)
  local first, last = self.list:window(area.height - 1)
  local window = table.concat({ first, last, area.width }, " ")
  if window ~= self.window then
    self.shown = self:lay_out(table.move(self.rows, first, last, 1, {}), area.width - 2)
  end
  self.area, self.window = area, window
  if #self.rows == 0 then
    screen.put(area.top, area.left + 1, ("No %s."):format(self.about.noun or "rows"), "faint")
  end
  for i = 0, math.min(last - first + 1, area.height - 1) do
    local y, x, style = area.top + i, area.left + 1, i == 0 and "bold" or nil
    if i > 0 and first + i - 1 == self.list.cursor and not is_idle then
      style = "selected"
      screen.put(y, area.left, ">", style, area.width)
    elseif i > 0 and self.style then
      style = self.style(self.rows[first + i - 1])
    end
    for _, column in ipairs(self.shown) do
      local text = column[i] or column.title
      text = column.right and (" "):rep(column.width - pk.text.width(text)) .. text or text
      local room = math.min(column.width, area.left + area.width - x)
      screen.put(y, x, text, style or column.kind == "path" and "faint" or nil, room)
      column.left, x = x, x + column.width + GAP
    end
  end
end

---Selects the row under the mouse.
---@param y integer
---@param x integer
---@return "row"|"again"|"title"|nil hit "again" is the row that was selected already
---@return string? field whose title it was
function Grid:click(y, x)
  local area = self.area
  if not area or x < area.left or x >= area.left + area.width or y >= area.top + area.height then
    return nil
  end
  local place = self.list.first + y - area.top - 1
  if y > area.top and self.rows[place] then
    local is_again = place == self.list.cursor
    self.list:go(place)
    return is_again and "again" or "row"
  end
  for _, column in ipairs(y == area.top and self.shown or {}) do
    if x >= column.left and x < column.left + column.width then
      return "title", column.field
    end
  end
end

---Selects the next row that passes a test.
---@param test fun(row: table): any
---@param direction integer? 1 or -1; without one, the search starts at the top
---@return integer? place
function Grid:find(test, direction)
  return self.list:find(function(at)
    return test(self.rows[at])
  end, direction)
end

---Selects the next row in which some text matches.
---@param matches fun(text: string): any
---@param direction integer
---@return integer? place
function Grid:search(matches, direction)
  return self:find(function(row)
    for _, column in ipairs(self.about.columns) do
      local value = not column.only and cells.value(column --[[@as table]], row)
      if type(value) == "string" and matches(value) then
        return true
      end
    end
  end, direction)
end

---A view that draws and searches this grid, for the caller to add keys to.
---@param fields table
---@return table
function Grid:view(fields)
  local view = util.merged(fields)
  for _, name in ipairs { "draw", "row", "search" } do
    view[name] = function(...)
      return self[name](self, ...)
    end
  end
  return view
end

return Grid
