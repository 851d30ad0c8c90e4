--- Everything that the page's scripts know, as scripts/profile.js describes it.

local module = (...):match "^(.*)%."

local Pack = require(module .. ".pack")
local caption = require "profkit.reports.shared.caption"
local flames = require(module .. ".flames")
local label = require "profkit.reports.shared.label"
local new_catalog = require(module .. ".catalog")
local paints = require "profkit.reports.shared.paints"
local pk = require "profkit"
local sources = require(module .. ".sources")
local tree = require(module .. ".tree")

---What the parts of a page share while it is written.
---@class profkit.Page
---@field out profkit.Out
---@field pack profkit.Pack
---@field catalog profkit.Catalog
---@field sources? profkit.Sources
---@field diff? profkit.Diff

local FRAMES, PICTURE_NODES = 250000, 40
local FIGURES = { "self", "total", "calls", "primitive_calls", "estimated", "self_estimated" }
-- stylua: ignore
local CHANGES = {
  "base", "new", "change", "low", "high", "base_total", "new_total", "change_total",
  "estimated", "self_estimated",
}

---@param page profkit.Page
---@param lists profkit.FigureLists
---@param function_fields string[]
---@return table
local function packed_figures(page, lists, function_fields)
  local packed = { count = lists.count }
  for _, field in ipairs(FIGURES) do
    packed[field] = page.pack:numbers(lists[field], 1, lists.count)
  end
  for _, field in ipairs(function_fields) do
    packed[field] = page.pack:numbers(lists[field], 1, lists.count, page.catalog.id)
  end
  return packed
end

---@param page profkit.Page
---@param profile profkit.Profile
---@param room integer frames
---@param costs profkit.FigureLists
---@param arcs profkit.FigureLists
---@return table
local function metric_data(page, profile, room, costs, arcs)
  local pack, catalog = page.pack, page.catalog
  local data = {
    name = pk.text.printable(profile.metric),
    unit = profile.unit,
    total = profile.percent_base,
    caption = caption.total(profile, page.diff),
    waits = profile.metrics[profile:metric_index(profile.metric)].waits,
    self_estimated = profile.self_estimated,
    costs = packed_figures(page, costs, { "fn" }),
    arcs = packed_figures(page, arcs, { "caller", "callee" }),
    tree = tree(page, profile),
  }
  data.flame, data.inverted = flames(page, profile, room)
  if page.sources then
    local lines = sources.costs(profile)
    data.lines = pack:rows(lines, { "file" }, catalog.word, pack:rows(lines, { "line", "self" }))
  end
  return data
end

---@param page profkit.Page
---@return table
local function changes_data(page)
  local rows, words = page.diff:rows(), {}
  for i, row in ipairs(rows) do
    words[i] = { status = row.status, was = row.was, path = row.via }
  end
  local packed = page.pack:rows(rows, CHANGES)
  packed.fn = page.pack:numbers(rows, 1, #rows, page.catalog.id)
  page.pack:rows(words, { "status", "was", "path" }, page.catalog.word, packed)
  return { rows = packed }
end

---Without Graphviz there is no picture; if Graphviz fails, the page still has all the rest.
---@param page profkit.Page
---@param profile profkit.Profile
---@return table?
local function picture_data(page, profile)
  if not pk.system.run { "dot", "-V" } then
    return nil
  end
  local drawn, svg =
    pcall(profile.report, profile, "dot", { format = "svg", limit = PICTURE_NODES })
  if not drawn then
    page.out:warn("the page has no call graph: " .. tostring(svg))
    return nil
  end
  local note = "The functions with the most self cost in %s. Select one for all its calls."
  return { svg = svg:sub((svg:find "<svg")), note = note:format(pk.text.printable(profile.metric)) }
end

---@param page profkit.Page
---@param paint_of fun(fn: profkit.Function): string
---@return table
local function functions_data(page, paint_of)
  local pack, catalog, names, shorts, colours = page.pack, page.catalog, {}, {}, {}
  for i, fn in ipairs(catalog.functions) do
    local name = pk.text.printable(fn.name)
    local short = label.short_name(name)
    names[i], shorts[i], colours[i] = name, short ~= name and short or "", paint_of(fn)
  end
  local packed = pack:rows(catalog.functions, { "line" })
  packed.name, packed.short = pack:texts(names), pack:texts(shorts)
  packed.paint = pack:numbers(colours, 1, #names, catalog.word)
  return pack:rows(catalog.functions, { "file", "module" }, catalog.word, packed)
end

---Writes the columns, and gives the table that describes them.
---@param profile profkit.Profile
---@param options table
---@param out profkit.Out
---@param reader profkit.Sources?
---@return table
return function(profile, options, out, reader)
  local costs, arcs = profile:graph_lists()
  local paint_of, legend = paints.by_origin(costs.fn, costs.self)
  for _, entry in ipairs(legend) do
    entry.label = pk.text.printable(entry.label)
  end
  ---@type profkit.Page
  local page = {
    out = out,
    pack = Pack.new(out),
    catalog = new_catalog(costs.fn),
    sources = reader,
    diff = options.diff,
  }
  local data = {
    shape = profile.shape,
    legend = page.diff and paints.CHANGE_LEGEND or legend,
    metrics = { metric_data(page, profile, FRAMES, costs, arcs) },
    sources = reader and sources.files(page, profile),
    changes = page.diff and changes_data(page),
    picture = arcs.count > 0 and not options.no_call_graph and picture_data(page, profile) or nil,
  }
  for _, metric in ipairs(page.diff and {} or profile.metrics) do
    if metric.name ~= profile.metric then
      local other, room = profile:use(metric.name), FRAMES // #profile.metrics
      table.insert(data.metrics, metric_data(page, other, room, other:graph_lists()))
    end
  end
  data.functions = functions_data(page, paint_of)
  data.words = { count = #page.catalog.words, text = page.pack:texts(page.catalog.words) }
  return data
end
