--- The single calls of a page, as scripts/model/calls.js reads them. They have a small tree of their own,
--- so that trimming the profile's stacks loses none.

local module = (...):match "^(.*)%."

local in_words = require("profkit.reports.shared.arguments").in_words
local packing = require(module .. ".packing")
local percentiles = require "profkit.reports.shared.percentiles"
local pk = require "profkit"

local MOST_CALLS = 50000
---In bytes: for all the calls, the longest first; and in characters, for one.
local ROOM_FOR_ARGUMENTS, LONGEST_ARGUMENTS = 2000000, 500

---The paths of some nodes.
---@param all profkit.Columns the profile's nodes
---@param wanted profkit.Column
---@return profkit.Column kept their places, parents first
local function paths_of(all, wanted)
  local kept, is_kept = {}, {}
  for _, node in pairs((wanted:distinct())) do
    while node and not is_kept[node] do
      kept[#kept + 1], is_kept[node], node = node, true, all.parent[node]
    end
  end
  table.sort(kept)
  return pk.column(kept)
end

---@param spans profkit.Columns
---@param longest profkit.Column places
---@param blob profkit.Blob
---@return profkit.Slice
local function add_arguments(spans, longest, blob)
  local lines, size = {}, 0
  for i = 1, #longest do
    local arguments = size < ROOM_FOR_ARGUMENTS and spans.arguments[longest[i]]
    local words = arguments and pk.text.printable(in_words(arguments)) or ""
    lines[i] = #words > LONGEST_ARGUMENTS and pk.text.shorten(words, LONGEST_ARGUMENTS, 0.5)
      or words
    size = size + #lines[i]
  end
  return blob:lines(lines)
end

---@param profile profkit.Profile
---@param catalog profkit.Catalog
---@param blob profkit.Blob
---@param with_arguments boolean?
---@return table?
return function(profile, catalog, blob, with_arguments)
  local spans = profile.has_spans and profile:columns("spans", { lines = true })
  if not spans or spans.count == 0 then
    return nil
  end
  local function number_of(fn)
    return catalog.numbers[fn] or catalog:number(fn) + 1
  end
  local durations = spans.duration ---@type profkit.Column
  local longest = (-durations):order():slice(1, math.min(spans.count, MOST_CALLS))
  local all, nodes = profile:columns("nodes", { lines = true }), spans.node:gather(longest)
  local kept = paths_of(all, nodes)
  local set_of, sets = packing.label_numbering()
  local calls = {
    count = spans.count + spans.dropped,
    is_estimate = spans.dropped > 0,
    has_arguments = spans.arguments:where()[1] ~= nil,
    arguments = with_arguments and add_arguments(spans, longest, blob) or nil,
    nodes = blob:columns(#kept, {
      to_parent = pk.range(#kept) - kept:find(all.parent:gather(kept)):fill(0),
      fn = all.fn:gather(kept):map(number_of),
    }),
    longest = blob:columns(#longest, {
      time = spans.time:gather(longest),
      duration = durations:gather(longest),
      node = kept:find(nodes),
      labels = spans.labels:gather(longest):map(set_of),
    }),
  }
  calls.label_sets = blob:lines(sets)
  if #longest < spans.count then
    local fns, groups = spans.fn:distinct()
    local figures = percentiles(groups, durations)
    figures.fn, figures.calls, figures.count = fns:map(number_of), figures.count, nil
    calls.latency = blob:columns(#fns, figures)
  end
  return calls
end
