--- The costliest functions, and then each of them by caller, in 80 columns.

local kernel_waits = require "profkit.reports.shared.kernel_waits"
local pk = require "profkit"

local text, units = pk.text, pk.units

local WIDTH, GAP, INDENT = 80, 2, 2
local MIN_PLACE_WIDTH = 16

---Fits a name. If even its method is too long, `Class:method` loses from both parts, so that each
---can still be recognized.
---@param name string printable
---@param short string
---@param width integer
---@return string
local function shortened(name, short, width)
  local fitted = pk.names.fit(name, short, width)
  local class, mark, method = name:match "^([%w_]+)([.:>]+)([%w_]+)$"
  if not class or width < 8 or text.width(method) <= width and mark ~= ">>" then
    return fitted
  end
  local room = width - #mark
  class = text.shorten(class, math.max(room - text.width(method), room // 2))
  return class .. mark .. text.shorten(method, room - text.width(class))
end

---@param row table
---@return string
local function place_of(row)
  local file = (row.file or row.module or "")
  file = file:find "^%[" and file or file:sub(-200):match "[^/\\]*$"
  return text.printable(file .. (row.file and row.line and ":" .. row.line or ""))
end

---A row with the name of one function and the figures of a function or a call.
---@param fn table
---@param figures table
---@param of table? the function called
---@return table
local function row_of(fn, figures, of)
  local row = { depth = of and 2 or 1, of = of and of.name }
  for _, field in ipairs { "name", "file", "line", "module" } do
    row[field] = fn[field]
  end
  for _, field in ipairs { "self", "total", "calls", "estimated", "self_estimated" } do
    row[field] = figures[field]
  end
  return row
end

---One row for the callers that are not shown. Their totals may overlap, so are not added.
---@param arcs table[]
---@param first integer
---@return table
local function remainder(arcs, first)
  local sum = { self = 0, calls = 0 }
  for i = first, #arcs do
    local arc = arcs[i]
    sum.self = sum.self and arc.self and sum.self + arc.self
    sum.calls = sum.calls and arc.calls and sum.calls + arc.calls
    sum.self_estimated = sum.self_estimated or arc.self_estimated
  end
  return row_of({ name = ("(%d more callers)"):format(#arcs - first + 1) }, sum, arcs[1].callee)
end

---@param list table[] of functions or calls
---@return table[] # those that have a cost
local function costly(list)
  local kept = {}
  for _, item in ipairs(list) do
    kept[#kept + 1] = (item.self ~= 0 and item.self or item.total ~= 0) and item or nil
  end
  return kept
end

---@param profile profkit.Profile
---@param options table
---@param omit_zeros boolean?
---@return table[] top
---@return table[] breakdown each of those, followed by its callers
---@return integer count of all functions
local function gather(profile, options, omit_zeros)
  local nodes, count = profile:linked_graph { sort = options.sort, limit = options.limit }
  local top, breakdown = {}, {}
  for i, node in ipairs(omit_zeros and costly(nodes) or nodes) do
    local row, list = row_of(node, node), omit_zeros and costly(node.incoming) or node.incoming
    top[i] = row
    table.sort(list, function(a, b)
      local one, other = math.max(a.total or 0, a.self or 0), math.max(b.total or 0, b.self or 0)
      return one > other or one == other and a.index < b.index
    end)
    local shown = options.max_callers > 0
        and #list > options.max_callers + 1
        and options.max_callers
      or #list
    breakdown[#breakdown + 1] = row
    for j = 1, shown do
      breakdown[#breakdown + 1] = row_of(list[j].caller, list[j], node)
    end
    if shown < #list then
      breakdown[#breakdown + 1] = remainder(list, shown + 1)
    end
  end
  return top, breakdown, count
end

---@param rows table[]
---@param title string
---@param cell fun(row: table): string?
---@return integer width of a column and its gap; 0 if it is empty
local function column_width(rows, title, cell)
  local width = 0
  for _, row in ipairs(rows) do
    width = math.max(width, text.width(cell(row) or ""))
  end
  return width > 0 and math.max(width, #title) + GAP or 0
end

---Columns whose names and places are cut to fit beside the figures.
---@param profile profkit.Profile
---@param rows table[]
---@param width number
---@return profkit.TableColumn[]
local function columns_for(profile, rows, width)
  local function cost(field, mark)
    return column_width(rows, field, function(row)
      return row[field] and (row[mark] and "~" or "") .. units.format(row[field], profile.unit)
    end)
  end
  local room = width - cost("self", "self_estimated") - cost("total", "estimated")
  room = room
    - column_width(rows, "%", function(row)
      return row.self and units.percent(row.self, profile.percent_base)
    end)
  room = room
    - column_width(rows, "calls", function(row)
      return row.calls and units.count(row.calls)
    end)
  local names = column_width(rows, "function", function(row)
    return (" "):rep((row.depth - 1) * INDENT) .. text.printable(row.name)
  end) - GAP
  local places = column_width(rows, "where", place_of)
  places = math.min(places, math.max(room - names, math.min(MIN_PLACE_WIDTH, room // 3)))
  local list = {}
  for i, row in ipairs(rows) do
    list[i] = text.printable(row.name)
  end
  local short_of = pk.names.short_names(list)
  return {
    { field = "self", kind = "cost", share = true, estimated = "self_estimated" },
    { field = "total", kind = "cost", estimated = "estimated" },
    { field = "calls", kind = "count" },
    {
      field = "name",
      title = "function",
      kind = "name",
      text = function(row)
        local name = text.printable(row.name)
        return shortened(name, short_of[name], room - places - (row.depth - 1) * INDENT)
      end,
    },
    {
      field = "file",
      title = "where",
      kind = "path",
      text = function(row)
        return places >= #"where" + GAP and text.shorten(place_of(row), places - GAP, 0) or nil
      end,
    },
  }
end

---The profile as its heading shows it, with no line too long.
---@param profile profkit.Profile
---@param width integer
---@return table
local function shortened_profile(profile, width)
  local view = setmetatable({ matches = {} }, { __index = profile })
  view.source = profile.source and text.shorten(text.printable(profile.source), width // 4, 0)
  view.metric = text.shorten(text.printable(profile.metric), width // 5)
  local filters = text.printable(table.concat(profile.filters, "; "))
  view.filters = { profile.filters[1] and text.shorten(filters, width - #"filters: ") }
  for i, match in ipairs(profile.matches) do
    view.matches[i] = text.shorten(text.printable(match), width, 0.5)
  end
  return view
end

---@type profkit.Report
return {
  about = "the functions that cost most, then each of them by caller",
  needs = {},
  options = {
    limit = {
      about = "how many functions; 0 for all",
      argument = "N",
      type = "integer",
      default = 20,
    },
    sort = {
      about = "the column to sort by",
      argument = "COLUMN",
      choices = { "self", "total", "calls", "name" },
      default = "self",
    },
    max_callers = {
      about = "how many callers of each; 0 for all",
      argument = "N",
      type = "integer",
      default = 10,
    },
  },
  rows = function(profile, options)
    return pk.rows(select(2, gather(profile, options)), {
      profile = profile,
      columns = { "self", "total", "calls", "name", "of", "file", "line", "module", "estimated" },
    })
  end,
  run = function(profile, options, out)
    local is_by_cost = options.sort == "self" or options.sort == "total"
    local top, breakdown, count = gather(profile, options, is_by_cost and profile.total ~= 0)
    local width = out.form == "text" and math.min(out.width or WIDTH, WIDTH) or 1000
    local about = { profile = profile, columns = columns_for(profile, breakdown, width) }
    out:summary(shortened_profile(profile, width))
    out:table(top, {
      profile = profile,
      columns = about.columns,
      count = count,
      noun = "functions",
      footnotes = { kernel_waits(profile, top[1]) },
    })
    if #breakdown > #top then
      out:heading "By caller"
      out:tree(breakdown, about)
    end
  end,
}
