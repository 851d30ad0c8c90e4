--- Everything that the page's scripts know, as scripts/model/model.js describes it.

local module = (...):match "^(.*)%."

local Blob = require(module .. ".blob")
local Catalog = require(module .. ".catalog")
local calls = require(module .. ".calls")
local caption = require "profkit.reports.shared.caption"
local changes = require(module .. ".changes")
local costs = require(module .. ".costs")
local inputs = require(module .. ".inputs")
local packing = require(module .. ".packing")
local paints = require "profkit.reports.shared.paints"
local pk = require "profkit"
local sources = require(module .. ".sources")

---Compressed bytes: as base64, and with the scripts, they come to 5 MB. Costs always get some room.
local ROOM, LEAST_ROOM = 3500000, 1500000
local PICTURE_NODES = 40

---Without Graphviz there is no picture; if Graphviz fails, the page still has all the rest.
---@param profile profkit.Profile
---@param catalog profkit.Catalog
---@param out profkit.Out
---@param blob profkit.Blob
---@return profkit.Slice?
local function picture_data(profile, catalog, out, blob)
  if profile.shape == "flat" or not pk.system.run { "dot", "-V" } then
    return nil
  end
  local function number_of(box) -- there are few boxes, so a search costs less than an index
    for i, fn in ipairs(catalog.fn) do
      if fn.name == box.name and pk.identity(fn) == pk.identity(box) then
        return i - 1
      end
    end
    return catalog:number(box)
  end
  local options = { format = "svg", limit = PICTURE_NODES, number_of = number_of }
  local drawn, svg = pcall(profile.report, profile, "dot", options)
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
  local rows = profile:rows "phases" --[[@as table[] ]]
  for i, row in ipairs(rows) do
    list[i] = { from = row.from, to = row.to, between = row.between, name = row.name }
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

---Naming a metric gives the functions of them all, which differ once a graph has been filtered.
---@param profile profkit.Profile
---@return profkit.Columns
local function functions_of(profile)
  return profile:columns("functions", { metrics = { profile.metric } })
end

---@param view profkit.Profile
---@param diff profkit.Diff?
---@param phases table<string, table[]> by metric; those with no times share a level's
---@return table
local function metric_data(view, diff, phases)
  local metric, timed = view.metrics[view:metric_index(view.metric)], diff and view or view:timed()
  if not diff and view.duration and not view.time_unit then
    phases[timed.metric] = phases[timed.metric] or phases_of(timed)
  end
  return {
    name = view.metric,
    unit = view.unit,
    total = view.total,
    percent_base = view.percent_base,
    unfiltered_total = view.unfiltered_total,
    caption = caption.total(view, diff),
    time_caption = not diff and view:describe_time() or nil,
    waits = metric.waits,
    level = metric.level,
    timed = timed.metric ~= view.metric and timed.metric or nil,
    phases = phases[timed.metric],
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
  local catalog = Catalog.new(functions_of(profile))
  local sides = { diff and { profile } or views_of(profile) }
  local picture = not options.no_call_graph and picture_data(profile, catalog, out, texts) or nil
  local data = {
    shape = profile.shape,
    estimated = profile.estimated,
    self_estimated = profile.self_estimated,
    count = #catalog.fn,
    picture = picture,
    metrics = {},
    inputs = inputs(profile, diff),
    filters = profile.filters,
    changes = diff and changes.columns(diff, catalog, texts),
  }
  if diff then
    local base = slimmed(diff.base, with_lines)
    sides[2] = { base }
    catalog:include(functions_of(base))
    data.base = {
      filters = base.filters,
      shape = base.shape,
      normalized = diff.normalized,
      runs = diff.runs.base + diff.runs.new,
    }
  elseif profile.duration and not profile.time_unit then -- the axis of the page is in seconds
    local edges = profile:over_time({ buckets = 1 }).edges
    data.time = { duration = profile.duration, from = edges[1], to = edges[#edges] }
    data.calls = calls(profile, catalog, texts, options.with_arguments)
  end
  local phases = {}
  for i, view in ipairs(sides[1]) do
    data.metrics[i] = metric_data(view, diff, phases)
  end
  data.sources = reader and sources(profile, catalog, reader, texts, out)
  data.functions, data.legend = catalog:write(texts)
  data.legend = diff and paints.CHANGE_LEGEND or data.legend
  local blob
  local room = math.max(ROOM - #texts:compressed(), LEAST_ROOM)
  collectgarbage() -- the picture and the texts leave much garbage, and columns need room next
  data.sides, blob = costs(sides, catalog.numbers, room, with_lines)
  return packing.printable(data), { texts, blob }
end
