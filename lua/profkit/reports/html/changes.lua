--- A comparison's table and verdict. Their figures and words come from the columns of the diff's
--- rows, so they are those that `profkit diff` prints.

local changes = {}

-- stylua: ignore
local FIELDS = {
  "base", "new", "change", "low", "high", "base_total", "new_total", "change_total",
  "change_calls", "estimated", "self_estimated", "status", "was", "via",
  "word", "noise", "calls", "fn",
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
  local shown, lists, packed = columns_of(diff), {}, {}
  local derived = { word = shown.status.text, noise = shown.noise.value, calls = shown.calls.text }
  function derived.fn(row)
    return catalog:number(row, row.base_total)
  end
  for i = 1, #FIELDS do
    lists[i] = {}
  end
  for place, row in ipairs(diff:rows()) do -- in one pass, as the rows may not fit in the CPU's cache
    for i = 1, #FIELDS do
      local field = FIELDS[i]
      local value = derived[field] and derived[field](row) or row[field]
      lists[i][place] = value == true and 1 or value or false
    end
  end
  for i, field in ipairs(FIELDS) do
    packed[field] = blob:list(lists[i])
  end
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
