--- Writes rows as a table, in each of the forms.

local cells_of = require("profkit.output.cells").of_rows
local json = require "profkit.base.json"
local places = require "profkit.output.places"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"
local value_of = require("profkit.output.cells").value

local tables = {}

tables.text = require "profkit.output.aligned"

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

---A row in words: its names, and then each figure after its title.
---@param columns profkit.TextCells[]
---@param row integer
---@return string
local function in_words(columns, row)
  local names, figures = {}, {}
  for _, cells in ipairs(columns) do
    local cell = cells.kind ~= "path" and cells.title ~= "" and cells[row] or ""
    if cell ~= "" and cells.share_of then
      figures[#figures] = ("%s (%s)"):format(figures[#figures], cell)
    elseif cell ~= "" and cells.kind == "name" and not names[1] then
      names[1] = cell
    elseif cell ~= "" then
      table.insert(figures, cells.title .. " " .. cell)
    end
  end
  table.insert(names, figures[1] and table.concat(figures, ", "))
  return table.concat(names, ": ")
end

---Writes `FILE:LINE: TEXT`, as compilers do, for each row that has a place.
---@param rows profkit.Rows
---@param out profkit.Out
---@return integer count of the lines
function tables.quickfix(rows, out)
  local columns, relative, count = cells_of(rows), places.relative(), 0
  for i, row in ipairs(rows) do
    ---@cast row table
    local file, line = row.call_file or row.file, row.call_line or row.line
    if type(file) == "string" and math.type(line) == "integer" then
      local path = text.printable((relative(file):gsub("^file://", "")))
      out:write(path, ":", line, ": ", in_words(columns, i), "\n")
      count = count + 1
    end
  end
  return count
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
