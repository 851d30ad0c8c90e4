--- A comparison's table and verdict. Their figures and words come from the columns of the diff's
--- rows, so they are those that `profkit diff` prints.

local changes = {}

-- stylua: ignore
local FIELDS = {
  "base", "new", "change", "low", "high", "base_total", "new_total", "change_total",
  "change_calls", "estimated", "self_estimated", "status", "was", "via",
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
  local rows, shown, packed, cells = diff:rows(), columns_of(diff), {}, {}
  local function add(name, value_of)
    for i = 1, #rows do
      local value = value_of(rows[i])
      cells[i] = value == true and 1 or value or false
    end
    packed[name] = blob:list(cells)
  end
  for _, field in ipairs(FIELDS) do
    add(field, function(row)
      return row[field]
    end)
  end
  add("word", shown.status.text)
  add("noise", shown.noise.value)
  add("calls", shown.calls.text)
  add("fn", function(row)
    return catalog:number(row, row.base_total)
  end)
  return packed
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
