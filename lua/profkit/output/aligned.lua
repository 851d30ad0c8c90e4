--- Writes a table as aligned text, which on a terminal is fitted to its width.

local text = require "profkit.base.text"
local util = require "profkit.base.util"

local GAP = "  "
local MIN_WIDTH = { name = 24, path = 14, text = 24 }
local KEEP = { path = 0, text = 1 } -- the share of a shortened cell kept from its start
local MAX_PADDED_WIDTH = 72 -- without a terminal, a longer cell is written whole but widens no other row

---@param cells profkit.TextCells
---@return integer
local function natural_width(cells)
  local indents, indent_width = cells.indents, util.memo(text.width)
  local width = text.width(cells.title)
  for i = 1, #cells do
    local needed = text.width(cells[i]) + (indents and indent_width(indents[i]) or 0)
    width = needed > width and needed or width
  end
  return width
end

---Narrows the text columns until the table fits: first paths down to a third of the room, then
---whichever is widest. A path too short to read is left out (width 0).
---@param columns profkit.TextCells[]
---@param room integer
---@return integer[]
local function fitted_widths(columns, room)
  local widths, excess, text_width, has_name = {}, #GAP * (#columns - 1) - room, 0, false
  for i, cells in ipairs(columns) do
    widths[i] = math.min(natural_width(cells), room)
    excess, text_width = excess + widths[i], text_width + (cells.right and 0 or widths[i])
    has_name = has_name or cells.kind == "name"
  end
  for i, cells in ipairs(columns) do
    if cells.kind == "path" and has_name and excess > 0 then
      local width = math.max(widths[i] - excess, math.min(widths[i], (text_width - excess) // 3))
      width = width < math.min(MIN_WIDTH.path, widths[i]) and 0 or width
      excess, widths[i] = excess - (widths[i] - width) - (width == 0 and #GAP or 0), width
    end
  end
  for _ = 1, excess do
    local widest
    for i, cells in ipairs(columns) do
      local can_shrink = not cells.right and widths[i] > MIN_WIDTH[cells.kind] // 2
      if can_shrink and widths[i] > (widths[widest] or 0) then
        widest = i
      end
    end
    if widest then
      widths[widest] = widths[widest] - 1
    end
  end
  return widths
end

---Whether the figures leave the text columns this part of their least readable width.
---@param columns profkit.TextCells[]
---@param room integer
---@param part number
---@return boolean
local function leaves_room(columns, room, part)
  for _, cells in ipairs(columns) do
    if cells.kind ~= "path" then
      local least = cells.right and math.huge or MIN_WIDTH[cells.kind] * part
      room = room - math.min(natural_width(cells), least) - #GAP
    end
  end
  return room >= -#GAP
end

---Makes room for names beside many figures. It moves the groups out of the titles, then leaves
---out percentages, and at last figures from the right.
---@param columns profkit.TextCells[]
---@param room integer
---@return profkit.TextCells[] columns
---@return boolean has_group_line
---@return string[] left_out the titles of those figures
local function thinned(columns, room)
  local has_groups, left_out, titles = false, {}, {}
  for _, cells in ipairs(leaves_room(columns, room, 1) and {} or columns) do
    titles[cells], has_groups = cells.title, has_groups or cells.group ~= nil
    if cells.group and not cells.share_of then
      cells.title = cells.title:sub(#cells.group + 2)
    end
  end
  for _, figure in ipairs { "total", "self" } do
    if not leaves_room(columns, room, has_groups and 1 or 0.5) then
      columns = util.filter(columns, function(cells)
        return cells.share_of ~= figure
      end)
    end
  end
  for i = #columns, 2, -1 do
    if columns[i].right and not leaves_room(columns, room, 0.5) then
      table.insert(left_out, 1, titles[table.remove(columns, i)])
    end
  end
  return columns, has_groups, left_out
end

---Each group's name, over the columns that belong to it.
---@param columns profkit.TextCells[]
---@param widths integer[]
---@return string
local function group_line(columns, widths)
  local parts, width = {}, -#GAP
  for i, cells in ipairs(columns) do
    width = width + widths[i] + #GAP
    if not cells.group or cells.group ~= (columns[i + 1] or {}).group then
      local name = text.shorten(cells.group or "", width, 0.5)
      table.insert(parts, (" "):rep(width - text.width(name)) .. name)
      width = -#GAP
    end
  end
  return table.concat(parts, GAP):match "^.*%S" or ""
end

---Gives a function that fits a cell to a width. Names that differ still differ afterwards.
---@param cells profkit.TextCells
---@return fun(row: integer, width: integer): string
local function fitter(cells)
  local list, short_of
  return function(row, width)
    local cell = cells[row] or cells.title
    if cells.kind ~= "name" or row == 0 or text.width(cell) <= width then
      return text.shorten(cell, width, KEEP[cells.kind])
    end
    local names = require "profkit.base.names"
    if not list then
      list = {}
      for i, whole in ipairs(cells) do
        list[i] = whole:sub(1, #whole - #(cells.suffixes[i] or ""))
      end
      short_of = names.short_names(list)
    end
    local suffix = text.shorten(cells.suffixes[row] or "", width // 2)
    return names.fit(list[row], short_of[list[row]], width - text.width(suffix)) .. suffix
  end
end

---Gives a function from a row, or 0 for the title, to its cell with padding and style.
---@param cells profkit.TextCells
---@param width integer
---@param out profkit.Out
---@return fun(row: integer): string
local function padder(cells, width, out)
  local padding = util.memo(function(used)
    return (" "):rep(width - used)
  end)
  if cells.right then
    return function(row)
      local cell = cells[row] or cells.title
      return padding(text.width(cell)) .. cell
    end
  end
  local fit, indent_width = out.width and fitter(cells), util.memo(text.width)
  return function(row)
    local cell, indent = cells[row] or cells.title, cells.indents and cells.indents[row] or ""
    if fit then
      indent = text.shorten(indent, width // 2, 0)
      cell = fit(row, width - indent_width(indent))
    end
    local after = padding(indent_width(indent) + text.width(cell))
    if out.color then
      indent = out:styled(indent, "faint")
      cell = cells.kind == "path" and row > 0 and out:styled(cell, "faint") or cell
    end
    return indent .. cell .. after
  end
end

---@param columns profkit.TextCells[]
---@param count integer of rows
---@param out profkit.Out
return function(columns, count, out)
  local has_group_line, left_out = false, {}
  if out.width then
    columns, has_group_line, left_out = thinned(columns, out.width)
  end
  local widths = out.width and fitted_widths(columns, out.width)
    or util.map(columns, function(cells)
      return math.min(natural_width(cells), MAX_PADDED_WIDTH)
    end)
  if has_group_line then
    out:write(out:styled(group_line(columns, widths), "bold"), "\n")
  end
  local padders, parts = {}, {}
  for i, cells in ipairs(columns) do
    padders[#padders + 1] = widths[i] > 0 and padder(cells, widths[i], out) or nil
  end
  for row = 0, count do
    for i = 1, #padders do
      parts[i] = padders[i](row)
    end
    local line = table.concat(parts, GAP):match "^.*%S" or ""
    out:write((row == 0 and out:styled(line, "bold") or line) .. "\n")
  end
  if left_out[1] then
    out:write(text.shorten("No room for: " .. table.concat(left_out, ", "), out.width), "\n")
  end
end
