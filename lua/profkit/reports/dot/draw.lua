--- Writes the chosen nodes and edges in Graphviz's language.

local caption = require "profkit.reports.shared.caption"
local pk = require "profkit"

local units = pk.units

local PSEUDO = {
  suspend = true,
  garbage_collect = true,
  ["(garbage collector)"] = true,
  ["(idle)"] = true,
  ["(program)"] = true,
  ["(hidden)"] = true,
}
local LEAST_FONT, MOST_FONT, LEAST_PEN, MOST_PEN = 8, 48, 0.5, 7
local RED, GREY = "#c8201a", "#707070"
local NAME_WIDTH, TOOLTIP_WIDTH = 44, 1000

---Graphviz reads backslash escapes and HTML entities even in a plain string.
---@param lines string[]
---@param ending string? how each line ends: centred unless given
---@return string
local function quoted(lines, ending)
  local escaped = {}
  for i, line in ipairs(lines) do
    escaped[i] = pk.text
      .shorten(pk.text.printable(line), TOOLTIP_WIDTH)
      :gsub('[\\"]', "\\%0")
      :gsub("&", "&amp;")
  end
  return '"' .. table.concat(escaped, ending or "\\n") .. (ending or "") .. '"'
end

---@param name string
---@return string
local function short_name(name)
  local short = #name > NAME_WIDTH and pk.names.simplify(name) or name
  return pk.text.shorten(pk.text.printable(short), NAME_WIDTH, 0.3)
end

---@param figures table
---@return string?
local function calls_text(figures)
  return figures.calls
    and units.count(figures.calls) .. (figures.calls == 1 and " call" or " calls")
end

---From near white to red.
---@param heat number from 0 to 1
---@return string
local function fill(heat)
  return ("#ff%02x%02x"):format(math.floor(246 - 150 * heat), math.floor(230 - 150 * heat))
end

---@param profile profkit.Profile
---@param choice profkit.DotChoice
---@param options table
---@return string[]
local function legend(profile, choice, options)
  local shown_cost = 0
  for _, node in ipairs(choice.nodes) do
    shown_cost = shown_cost + node.self
  end
  local left_out = choice.functions - #choice.nodes
  local dropped = left_out > 0 and profile.total - shown_cost or 0
  local lines = {
    pk.text.shorten(pk.text.printable(profile.source or "profile"), 70, 0),
    ("total %s: %s"):format(profile.metric, caption.total(profile)),
    ("boxes: %s cost from %s%%"):format(options.sort, units.exact(options.threshold)),
    ("dropped: %d of %s, with %s of self cost, and %s"):format(
      left_out,
      pk.text.plural(choice.functions, "function"),
      caption.cost(profile, dropped),
      pk.text.plural(choice.dropped_edges, "light edge")
    ),
    "dotted: by way of dropped functions; ~: an estimate",
  }
  if #profile.filters > 0 then
    lines[#lines + 1] = "filters: " .. table.concat(profile.filters, "; ")
  end
  if profile.metrics[profile:metric_index(profile.metric)].waits then
    lines[#lines + 1] = "totals include time suspended; their shares stop at 100%"
  end
  return lines
end

---@param profile profkit.Profile
---@param choice profkit.DotChoice
---@param options table
---@return string
return function(profile, choice, options)
  local function share(cost, estimated)
    local base = profile.percent_base
    return (estimated and "~" or "")
      .. units.percent(base > 0 and math.min(cost, base) or cost, base)
  end
  local ids, hottest, heaviest = {}, 0, 0
  for i, node in ipairs(choice.nodes) do
    ids[node], hottest = "n" .. i, math.max(hottest, node.hot and node.heat or 0)
  end
  for _, edge in ipairs(choice.edges) do
    heaviest = math.max(heaviest, edge.caller ~= edge.callee and math.abs(edge.total or 0) or 0)
  end
  local lines = {
    "digraph profile {",
    'graph [fontname="Helvetica", fontsize=14, labelloc=t, labeljust=l, nodesep=0.2, ranksep=0.3, pad=0.2, label='
      .. quoted(legend(profile, choice, options), "\\l")
      .. "];",
    'node [fontname="Helvetica", style=filled, fillcolor="#f4f4f4", color="#909090", margin="0.08,0.04", height=0.2];',
    'edge [fontname="Helvetica", fontsize=9, fontcolor="#404040", arrowsize=0.7];',
  }
  for _, node in ipairs(choice.nodes) do
    local heat = node.hot and math.sqrt(node.heat / hottest) or 0
    local label = { short_name(node.name) }
    if node.hot then
      label[2] = calls_text(node)
      label[#label + 1] = "self " .. share(node.self, node.self_estimated)
    end
    label[#label + 1] = node.total and "total " .. share(node.total, node.estimated)
    local shape = PSEUDO[node.name] and not node.file and "pentagon"
      or node.hot and "box"
      or "ellipse"
    local colours = node.hot and (', fillcolor="%s", color="%s"'):format(fill(heat), RED) or ""
    local font = units.decimal("%.1f", LEAST_FONT + (MOST_FONT - LEAST_FONT) * heat)
    lines[#lines + 1] = ("%s [label=%s, tooltip=%s, shape=%s, fontsize=%s%s%s];"):format(
      ids[node],
      quoted(label),
      quoted { node.name, caption.place(node) },
      shape,
      font,
      colours,
      options.number_of and (', id="fn%d"'):format(options.number_of(node)) or ""
    )
  end
  for i, edge in ipairs(choice.edges) do
    local load = heaviest > 0 and math.min(math.abs(edge.total or 0) / heaviest, 1) or 0
    local label = {
      edge.total
        and " " .. (edge.estimated and "~" or "") .. units.format(edge.total, profile.unit),
    }
    label[#label + 1] = edge.calls and " " .. calls_text(edge)
    local pen = units.decimal("%.2f", LEAST_PEN + (MOST_PEN - LEAST_PEN) * load)
    local caller = ids[edge.caller] or ("elsewhere" .. i)
    if not edge.caller then
      lines[#lines + 1] = caller .. ' [shape=point, label="", tooltip="dropped callers"];'
    end
    lines[#lines + 1] = ('%s -> %s [label=%s, penwidth=%s, weight=%d, color="%s"%s];'):format(
      caller,
      ids[edge.callee],
      quoted(label),
      pen,
      1 + math.floor(load * 20),
      load >= 0.25 and RED or GREY,
      edge.indirect and ", style=dotted" or ""
    )
  end
  return table.concat(lines, "\n  ") .. "\n}\n"
end
