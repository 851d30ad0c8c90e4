--- Writes rows as a table, in each of the four forms.

local json = require "profkit.base.json"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"
local value_of = require("profkit.output.cells").value

local tables = {}

local GAP = "  "
local MIN_WIDTH = { name = 24, path = 14, text = 24 }
local KEEP = { name = 0.6, path = 0, text = 1 } -- the share of a shortened cell kept from its start
local MAX_PADDED_WIDTH = 72 -- without a terminal, a longer cell is written whole but widens no other row

---@param cells profkit.TextCells
---@return integer
local function natural_width(cells)
  local width = text.width(cells.title)
  for i, cell in ipairs(cells) do
    width =
      math.max(width, text.width(cell) + (cells.indents and text.width(cells.indents[i]) or 0))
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

---@param columns profkit.TextCells[]
---@param count integer of rows
---@param out profkit.Out
function tables.text(columns, count, out)
  local widths = out.width and fitted_widths(columns, out.width)
    or util.map(columns, function(cells)
      return math.min(natural_width(cells), MAX_PADDED_WIDTH)
    end)
  for row = 0, count do
    local parts = {}
    for i, cells in ipairs(columns) do
      local cell, indent = cells[row] or cells.title, cells.indents and cells.indents[row] or ""
      if out.width and not cells.right then
        indent = text.shorten(indent, widths[i] // 2, 0)
        cell = text.shorten(cell, widths[i] - text.width(indent), KEEP[cells.kind])
      end
      local padding = (" "):rep(widths[i] - text.width(indent) - text.width(cell))
      cell = cells.kind == "path" and row > 0 and out:styled(cell, "faint") or cell
      if widths[i] > 0 and cells.right then
        table.insert(parts, padding .. cell)
      elseif widths[i] > 0 then
        table.insert(parts, out:styled(indent, "faint") .. cell .. padding)
      end
    end
    local line = table.concat(parts, GAP):match "^.*%S" or ""
    out:write(row == 0 and out:styled(line, "bold") or line, "\n")
  end
end

---@param columns profkit.TextCells[]
---@param count integer of rows
---@param out profkit.Out
function tables.markdown(columns, count, out)
  local function line(cell_of)
    out:write("| ", table.concat(util.map(columns, cell_of), " | "), " |\n")
  end
  line(function(cells)
    return text.markdown(cells.title)
  end)
  line(function(cells)
    return cells.right and "--:" or "---"
  end)
  for row = 1, count do
    line(function(cells)
      local indent = cells.indents and cells.indents[row]:gsub(" ", "&nbsp;") or ""
      return indent .. text.markdown(cells[row])
    end)
  end
end

---@param rows profkit.Rows
---@param out profkit.Out
function tables.csv(rows, out)
  local columns = util.filter(rows:about().columns, function(column)
    return not column.only or column.only == "data"
  end)
  local function line(field_of)
    out:write(table.concat(util.map(columns, field_of), ","), "\n")
  end
  line(function(column)
    return text.csv(column.field)
  end)
  for _, row in ipairs(rows) do
    line(function(column)
      local value = value_of(column, row)
      if type(value) == "number" then
        return units.exact(value)
      end
      return value == nil and "" or text.csv(tostring(value))
    end)
  end
end

local PROFILE_KEYS = { "format", "shape", "metric", "unit", "total", "unfiltered_total" }
local FIRST_ROW_KEYS = { "name", "path", "file", "line", "column", "module", "of", "self", "total" }

---@param rows profkit.Rows
---@param out profkit.Out
function tables.json(rows, out)
  local about, head = rows:about(), {}
  for _, key in ipairs(PROFILE_KEYS) do
    head[key] = about.profile and about.profile[key]
  end
  local opening = json.encode(util.merged(head, about.extra), PROFILE_KEYS):sub(1, -2)
  out:write(opening, opening == "{" and "" or ",", '"rows":[')
  for i, row in ipairs(rows) do
    out:write(i > 1 and ",\n" or "\n", json.encode(row, FIRST_ROW_KEYS))
  end
  out:write "\n]}"
end

return tables
