--- A comparison's table and verdict. Their figures and words come from the columns of the diff's
--- rows, so they are those that `profkit diff` prints.

local pk = require "profkit"

local changes = {}

-- stylua: ignore
local FIELDS = {
  "fn", "base", "new", "change", "low", "high", "base_total", "new_total", "change_total", "noise",
  "change_calls", "estimated", "self_estimated", "status", "word", "calls", "was", "via",
}

---@param diff profkit.Diff
---@return table<string, table> columns by field
local function columns_of(diff)
  local by_field = {}
  local columns = diff:rows():about().columns --[[@as profkit.TableColumn[] ]]
  for _, column in ipairs(columns) do
    by_field[column.field] = column
  end
  return by_field
end

---The table, as scripts/comparison.js reads it.
---@param diff profkit.Diff
---@param catalog profkit.Catalog
---@param blob profkit.Blob
---@return table
function changes.columns(diff, catalog, blob)
  local rows, shown, lists = diff:rows(), columns_of(diff), {}
  for _, field in ipairs(FIELDS) do
    lists[field] = pk.list(#rows, false)
  end
  for i = 1, #rows do -- in one pass, as the rows are too many for the processor's cache
    local row = rows[i] --[[@as table]]
    for field, list in pairs(lists) do
      local value = row[field]
      list[i] = value == true and 1 or value or false
    end
    lists.fn[i], lists.word[i] = catalog:number(row, row.base_total), shown.status.text(row)
    lists.noise[i], lists.calls[i] = shown.noise.value(row) or false, shown.calls.text(row) or false
  end
  for _, field in ipairs(FIELDS) do
    lists[field] = blob:list(lists[field])
  end
  return lists
end

---What the comparison makes of the change in the total: "slower (noise ±120 ms)".
---@param diff profkit.Diff
---@return string
function changes.verdict(diff)
  local total, shown = diff.total, columns_of(diff)
  if diff.normalized then
    return "scaled to equal totals"
  end
  local noise = shown.noise.text(total)
  if total.status ~= "same" then
    return shown.status.text(total) .. (noise and (" (noise %s)"):format(noise) or "")
  elseif total.change == 0 then
    return "the same"
  end
  return "within the noise" .. (noise and " of " .. noise or "")
end

return changes
