--- Turns rows into columns of cells as people read them, for the text and Markdown tables.

local branches = require "profkit.output.branches"
local places = require "profkit.output.places"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.TextCells
---@field title string
---@field kind string
---@field right boolean aligned to the right
---@field indents? string[] what is drawn before each cell
---@field suffixes table<integer, string> the ends of cells, which are never cut
---@field group? string
---@field share_of? "self"|"total" the kind of cost that these are the percentages of
---@field [integer] string printable

local cells = {}

local NUMERIC_KINDS = { cost = true, count = true, number = true, percent = true }
local SUSPENDED = "Totals include time suspended, so may pass the whole; their shares stop at 100%."

---@param column profkit.TableColumn
---@param value any
---@param unit string?
---@return string
local function cell_text(column, value, unit)
  if type(value) ~= "number" then
    return value == nil and "" or text.printable(tostring(value))
  end
  local sign = column.signed and value > 0 and "+" or ""
  if column.kind == "percent" then
    return sign .. units.percent(value, 100)
  elseif column.kind == "cost" then
    return sign .. units.format(value, unit)
  end
  local is_plain = column.kind ~= "count" and math.type(value) == "integer"
  return sign .. (is_plain and tostring(value) or units.count(value))
end

---@param column profkit.TableColumn
---@param row table
---@return any
function cells.value(column, row)
  if column.value then
    return column.value(row)
  end
  return row[column.field]
end

---@param column profkit.TableColumn
---@param row table
---@return any
function cells.is_estimate(column, row)
  if type(column.estimated) == "function" then
    return column.estimated(row)
  end
  return row[column.estimated]
end

---@param profile table
---@return boolean
local function counts_suspended_time(profile)
  for _, metric in ipairs(profile.metrics or {}) do
    if metric.name == profile.metric then
      return metric.waits or false
    end
  end
  return false
end

---@param rows profkit.Rows
---@param column profkit.TableColumn
---@param profile table
---@return profkit.TextCells cells
---@return profkit.TextCells? shares
---@return boolean has_estimate
local function column_cells(rows, column, profile)
  local shown = {
    title = text.printable(column.title or column.field),
    kind = column.kind or "text",
    right = NUMERIC_KINDS[column.kind] or false,
    group = column.group and text.printable(column.group),
    suffixes = {},
  }
  local base, has_estimate = column.base or profile.percent_base or profile.total, false
  local shares = column.share and base and { title = "%", kind = "percent", right = true } or nil
  if shares then
    shares.group, shares.share_of = shown.group, column.inclusive and "total" or "self"
  end
  local relative = column.kind == "path" and places.relative()
  local capped = counts_suspended_time(profile)
  for i, row in ipairs(rows) do
    local value = cells.value(column, row)
    local is_estimate = value and cells.is_estimate(column, row)
    local cell = column.text and text.printable(column.text(row) or "")
      or cell_text(column, value, column.unit or profile.unit)
    if relative then
      local place = column.title == "where" and column.field == "file" and places.of(row)
      local is_repeated = place and places.is_in_name(tostring(row.name), place)
      cell = is_repeated and "" or relative(cell)
    end
    local suffix = column.suffix and column.suffix(row)
    shown.suffixes[i] = suffix and text.printable(suffix) or nil
    shown[i] = (is_estimate and "~" or "") .. cell .. (shown.suffixes[i] or "")
    has_estimate = has_estimate or is_estimate
    if shares and type(value) == "number" then
      shares[i] = units.percent(capped and math.min(value, base) or value, base)
    elseif shares then
      shares[i] = ""
    end
  end
  return shown, shares, has_estimate
end

---Whether a row has a cost that is not 0.
---@param columns profkit.TableColumn[]
---@param row table
---@return boolean
function cells.has_cost(columns, row)
  for _, column in ipairs(columns) do
    if column.kind == "cost" and not column.only and (cells.value(column, row) or 0) ~= 0 then
      return true
    end
  end
  return false
end

---Columns that are empty in every row are left out.
---@param rows profkit.Rows
---@return profkit.TextCells[] columns
---@return string[] footnotes
function cells.of_rows(rows)
  local about, columns, footnotes = rows:about(), {}, {}
  local profile, has_estimate = about.profile or {}, false
  local indents = about.tree and branches(rows) or nil
  for _, column in ipairs(about.columns) do
    ---@cast column profkit.TableColumn
    if not column.only or column.only == "people" then
      local shown, shares, estimated = column_cells(rows, column, profile)
      -- If every count of calls is 0, calls were not counted, as in the sampled part of a trace.
      if table.concat(shown):find(column.field == "calls" and "[^0]" or ".") then
        if indents and shown.kind == "name" then
          shown.indents, indents = indents, nil
        end
        columns[#columns + 1] = shown
        columns[#columns + 1] = shares
        has_estimate = has_estimate or estimated
      end
    end
  end
  if about.count and about.count > #rows then
    local shown, all = units.count(#rows), units.count(about.count)
    footnotes[1] = ("%s of %s %s shown."):format(shown, all, about.noun or "rows")
  end
  if has_estimate then
    table.insert(footnotes, "~ marks an estimate.")
  end
  if counts_suspended_time(profile) then
    table.insert(footnotes, SUSPENDED)
  end
  return columns, util.joined(footnotes, about.footnotes)
end

return cells
