--- Everything that the page's scripts know, as scripts/profile.js describes it.

local module = (...):match "^(.*)%."

local Blob = require(module .. ".blob")
local Catalog = require(module .. ".catalog")
local caption = require "profkit.reports.shared.caption"
local costs = require(module .. ".costs")
local paints = require "profkit.reports.shared.paints"
local pk = require "profkit"
local sources = require(module .. ".sources")

local printable = pk.text.printable

---Compressed bytes: as base64, and with the scripts, they come to 5 MB. Costs always get some room.
local ROOM, LEAST_ROOM = 3500000, 1500000
local PICTURE_NODES = 40
-- stylua: ignore
local CHANGES = {
  "base", "new", "change", "low", "high", "base_total", "new_total", "change_total",
  "estimated", "self_estimated", "status", "was", "via",
}

---@param list string[]
---@return string[]
local function printables(list)
  local result = {}
  for i, text in ipairs(list) do
    result[i] = printable(text)
  end
  return result
end

---@param value string|number|boolean|nil
---@return string|integer
local function cell(value)
  if math.type(value) == "integer" then
    return value --[[@as integer]]
  elseif type(value) == "number" then
    return pk.units.exact(value)
  elseif type(value) == "string" then
    return printable(value)
  end
  return value and 1 or ""
end

---@param diff profkit.Diff
---@param catalog profkit.Catalog
---@param blob profkit.Blob
---@return table<string, profkit.Slice>
local function changes_data(diff, catalog, blob)
  local rows = diff:rows() --[[@as table]]
  local cells, columns = {}, {}
  for _, field in ipairs(CHANGES) do
    for i = 1, #rows do
      cells[i] = cell(rows[i][field])
    end
    columns[field] = blob:lines(cells)
  end
  for i = 1, #rows do
    cells[i] = catalog:number(rows[i], rows[i].base_total)
  end
  columns.fn = blob:lines(cells)
  return columns
end

---Without Graphviz there is no picture; if Graphviz fails, the page still has all the rest.
---@param profile profkit.Profile
---@param out profkit.Out
---@param blob profkit.Blob
---@return profkit.Slice?
local function picture_data(profile, out, blob)
  if profile.shape == "flat" or not pk.system.run { "dot", "-V" } then
    return nil
  end
  local drawn, svg =
    pcall(profile.report, profile, "dot", { format = "svg", limit = PICTURE_NODES })
  if not drawn then
    out:warn("the page has no call graph: " .. tostring(svg))
    return nil
  end
  return blob:add(svg:sub((svg:find "<svg")))
end

---@param profile profkit.Profile
---@return table[]
local function phases_of(profile)
  local list = {}
  for i, row in
    ipairs(profile:rows "phases" --[[@as table[] ]])
  do
    list[i] = { from = row.from, to = row.to, between = row.between }
    list[i].name = row.name and printable(row.name)
  end
  return list
end

---The profile with each metric current in turn, starting with the one that is.
---@param profile profkit.Profile
---@return profkit.Profile[]
local function views_of(profile)
  local views = { profile }
  for _, metric in ipairs(profile.metrics) do
    if metric.name ~= profile.metric then
      table.insert(views, profile:use(metric.name))
    end
  end
  return views
end

---@param view profkit.Profile
---@param diff profkit.Diff?
---@return table
local function metric_data(view, diff)
  return {
    name = printable(view.metric),
    unit = view.unit,
    total = view.total,
    percent_base = view.percent_base,
    unfiltered_total = view.unfiltered_total,
    caption = caption.total(view, diff),
    waits = view.metrics[view:metric_index(view.metric)].waits,
  }
end

---Unfolding a graph's lines takes most of the time, and only source has a use for them.
---@param profile profkit.Profile
---@param with_lines boolean
---@return profkit.Profile
local function slimmed(profile, with_lines)
  local is_slim = with_lines or profile.shape ~= "graph" or not profile:has_lines()
  return is_slim and profile or profile:rewrite { merge_lines = true }
end

---@param profile profkit.Profile
---@param options table
---@param out profkit.Out
---@param reader profkit.Sources?
---@return table data
---@return profkit.Blob[] blobs that it refers to
return function(profile, options, out, reader)
  local diff, with_lines, texts = options.diff, reader ~= nil, Blob.new "texts"
  profile = slimmed(profile, with_lines)
  local picture = not options.no_call_graph and picture_data(profile, out, texts) or nil
  local ranked = profile:pack "functions"
  local catalog, sides = Catalog.new(ranked), { diff and { profile } or views_of(profile) }
  local numbering = { { id = texts:lines(ranked.id) } }
  local data = {
    shape = profile.shape,
    estimated = profile.estimated,
    self_estimated = profile.self_estimated,
    count = ranked.count,
    picture = picture,
    metrics = {},
    inputs = printables(profile.sources),
    filters = printables(profile.filters),
    changes = diff and changes_data(diff, catalog, texts),
  }
  if diff then
    local base = slimmed(diff.base, with_lines)
    sides[2], numbering[2] = { base }, catalog:numbering(base, texts)
    data.base = {
      inputs = printables(base.sources),
      filters = printables(base.filters),
      shape = base.shape,
      normalized = diff.normalized,
    }
  elseif profile.duration then
    data.time = { duration = profile.duration, phases = phases_of(profile) }
  end
  for i, view in ipairs(sides[1]) do
    data.metrics[i] = metric_data(view, diff)
  end
  data.sources = reader and sources(profile, catalog, reader, texts, out)
  data.functions, data.legend = catalog:write(texts)
  data.legend = diff and paints.CHANGE_LEGEND or data.legend
  local blob
  data.sides, blob = costs(sides, math.max(ROOM - #texts:compressed(), LEAST_ROOM), with_lines)
  for i, side in ipairs(data.sides) do
    side.numbering = numbering[i]
  end
  return data, { texts, blob }
end
