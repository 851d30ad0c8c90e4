--- How the rows of a profile's own questions are laid out.

local places = require "profkit.output.places"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local headings = {}

---@param row table
---@return string?
local function calls_text(row)
  local recursive = row.primitive_calls and row.primitive_calls ~= row.calls
  return row.calls
    and units.count(row.calls) .. (recursive and "/" .. units.count(row.primitive_calls) or "")
end

---A total counts recursion once, so it is spread over the outermost calls, as in pstats.
---@param figure "self"|"total"
---@param shown boolean
---@return profkit.TableColumn
local function per_call(figure, shown)
  return {
    field = figure .. "_per_call",
    title = figure .. "/call",
    kind = "cost",
    only = not shown and "sorting" or nil,
    estimated = figure == "self" and "self_estimated" or "estimated",
    value = function(row)
      local calls = figure == "total" and row.primitive_calls or row.calls
      return row[figure] and calls and calls > 0 and row[figure] / calls or nil
    end,
  }
end

---@param profile profkit.Profile
---@param name string
---@param figure "self"|"total"
---@return profkit.TableColumn
local function of_metric(profile, name, figure)
  local view, mark = profile:use(name), figure == "self" and "self_estimated" or "estimated"
  return {
    field = name .. "." .. figure,
    title = name .. " " .. figure,
    group = name,
    kind = "cost",
    unit = view.unit,
    base = view.percent_base,
    share = true,
    inclusive = figure == "total",
    value = function(row)
      return row.metrics[name][figure]
    end,
    estimated = function(row)
      return row.metrics[name][mark]
    end,
  }
end

---@param profile profkit.Profile
---@param metrics string[]?
---@param sort string
---@return profkit.TableColumn[]
function headings.of_functions(profile, metrics, sort)
  local only = metrics and "sorting" or nil
  local list = {
    { field = "self", kind = "cost", share = true, estimated = "self_estimated", only = only },
    {
      field = "total",
      kind = "cost",
      share = true,
      estimated = "estimated",
      inclusive = true,
      only = only,
    },
  }
  for _, name in ipairs(metrics or {}) do
    list[#list + 1] = of_metric(profile, name, "self")
    list[#list + 1] = of_metric(profile, name, "total")
  end
  return util.joined(list, {
    { field = "calls", kind = "count", text = calls_text },
    { field = "primitive_calls", kind = "count", only = "data" },
    per_call("self", sort == "self_per_call"),
    per_call("total", sort == "total_per_call"),
    {
      field = "name",
      title = "function",
      kind = "name",
      suffix = function(row)
        return row.name and profile:is_inlined(row) and " (inlined)" or nil
      end,
    },
    { field = "file", title = "where", kind = "path", text = places.of },
    { field = "line", kind = "number", only = "data" },
    { field = "module", only = "data" },
    { field = "estimated", only = "data" },
  })
end

---@param profile profkit.Profile
---@param metrics string[]?
---@param sort string
---@param question "callers"|"callees"
---@return profkit.TableColumn[]
function headings.of_calls(profile, metrics, sort, question)
  local list = headings.of_functions(profile, metrics, sort)
  for i, column in ipairs(list) do
    if column.field == "name" then
      column.title = question:sub(1, -2)
      table.insert(list, i + 1, { field = "of", kind = "name" })
      break
    end
  end
  return list
end

---@return profkit.TableColumn[]
function headings.of_cycles()
  local function names(row)
    return table.concat(
      util.map(row.functions, function(fn)
        return fn.name
      end),
      ", "
    )
  end
  return {
    { field = "self", kind = "cost", share = true },
    { field = "total", kind = "cost", share = true, estimated = "estimated", inclusive = true },
    { field = "size", kind = "count" },
    { field = "functions", kind = "name", value = names },
  }
end

return headings
