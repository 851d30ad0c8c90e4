--- Who calls some functions, and from which lines.

local pk = require "profkit"

local CALLED_AT = {
  field = "file",
  title = "called at",
  kind = "path",
  text = function(row)
    if not row.call_line then
      return row.file or row.module
    end
    local more = row.call_lines > 1 and (" (+%d)"):format(row.call_lines - 1) or ""
    return ("%s:%d%s"):format(row.call_file or "?", row.call_line, more)
  end,
}

---@param name string
---@param file string?
---@param line integer?
---@return string
local function callee_key(name, file, line)
  return pk.identity { name = name, file = file, line = line }
end

---Gives each row the costliest line from which its call is made, and the number of such lines.
---@param profile profkit.Profile
---@param rows table[]
---@return boolean found any
local function add_call_lines(profile, rows)
  local by_caller, highest = {}, {}
  for _, row in ipairs(rows) do
    local caller = pk.identity(row)
    by_caller[caller] = by_caller[caller] or {}
    by_caller[caller][callee_key(row.of, row.of_file, row.of_line)] = row
  end
  local function rows_of(fn)
    return by_caller[pk.identity(fn)]
  end
  local calls = profile:columns("lines", { calls = true, of = rows_of })
  local candidates = calls.fn:map(rows_of):list()
  local callees = calls.callee:map(function(fn)
    return callee_key(fn.name, fn.file, fn.line)
  end)
  for i, callee in ipairs(callees:list()) do
    local row = candidates[i][callee]
    if row then
      local total = calls.total[i]
      row.call_lines = (row.call_lines or 0) + 1
      if total > (highest[row] or -math.huge) then
        highest[row], row.call_file, row.call_line = total, calls.file[i], calls.line[i]
      end
    end
  end
  return next(highest) ~= nil
end

---@type profkit.Report
return {
  about = "who calls some functions, and what they cost under each caller",
  needs = { "call_lines" },
  options = {
    of = { about = "the functions to ask about", argument = "SELECTOR", required = true },
  },
  rows = function(profile, options)
    local rows = profile:callers(options.of, { metrics = options.metrics, sort = options.sort })
    local about = rows:about()
    about.omit_zeros = options.sort ~= "calls"
    if rows[1] and select(2, profile:has_lines()) and add_call_lines(profile, rows) then
      for i, column in ipairs(about.columns) do
        about.columns[i] = column.field == "file" and CALLED_AT or column
      end
      table.insert(about.columns, { field = "call_file", only = "data" })
      table.insert(about.columns, { field = "call_line", kind = "number", only = "data" })
    end
    return rows
  end,
}
