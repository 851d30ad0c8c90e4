--- The call tree, top-down or inverted, with the hot path marked.

local pk = require "profkit"

---@param outline profkit.Outline
---@param profile profkit.Profile
---@param inverted boolean?
---@return table[]
local function rows_of(outline, profile, inverted)
  local list, open, deepest = {}, { [0] = 0 }, 0
  local function share(cost, parent)
    return outline.total[parent] ~= 0 and cost / outline.total[parent] * 100 or nil
  end
  ---What was left out under a node is listed after its last child.
  local function close_down_to(depth)
    for level = deepest, depth, -1 do
      local node = open[level]
      local count, cost = outline.omitted[node], outline.omitted_cost[node]
      if count > 0 and cost ~= 0 then
        list[#list + 1] = {
          name = ("(%d more)"):format(count),
          depth = level + 1,
          total = cost,
          of_parent = share(cost, node),
          omitted = count,
          estimated = outline.estimated,
        }
      end
    end
  end
  for node = 1, outline.count do
    local fn, depth = outline.fn[node], outline.depth[node]
    close_down_to(depth)
    open[depth], deepest = node, depth
    list[#list + 1] = {
      name = fn.name,
      file = fn.file,
      line = fn.line,
      column = fn.column,
      module = fn.module,
      depth = depth,
      self = not inverted and outline.self[node] or nil,
      total = outline.total[node],
      calls = outline.calls and outline.calls[node],
      of_parent = share(outline.total[node], open[depth - 1]),
      hot = depth == node, -- children come heaviest first, so this is the way down to the first leaf
      estimated = outline.estimated,
      self_estimated = outline.estimated and not inverted or profile.self_estimated or nil,
    }
  end
  close_down_to(0)
  return list
end

---@type profkit.Report
return {
  about = "the call tree, top-down or inverted, with the hot path marked",
  needs = {},
  options = {
    inverted = { about = "start from where cost is spent, and go up through the callers" },
    threshold = {
      about = "sum what is below this share on one line",
      argument = "PERCENT",
      type = "number",
      default = 0.5,
    },
    depth = { about = "show this many levels", argument = "N", type = "integer" },
  },
  rows = function(profile, options)
    if profile.shape == "flat" then
      error(
        "calltree: this profile is flat, and does not say who called whom"
          .. "; record it with call stacks, or see its functions with top",
        0
      )
    end
    local outline = profile:outline {
      threshold = options.threshold,
      depth = options.depth ~= 0 and options.depth or nil,
      inverted = options.inverted,
    }
    return pk.rows(rows_of(outline, profile, options.inverted), {
      profile = profile,
      tree = true,
      noun = "calls",
      notes = {
        outline.estimated
            and "The profile has only pairs of caller and callee, so these paths are estimates."
          or nil,
      },
      footnotes = { outline.count > 0 and "* marks the hot path." or nil },
      columns = {
        { field = "total", kind = "cost", share = true, estimated = "estimated", inclusive = true },
        { field = "of_parent", title = "of parent", kind = "percent" },
        { field = "self", kind = "cost", estimated = "self_estimated" },
        { field = "calls", kind = "count" },
        {
          field = "hot",
          title = "",
          text = function(row)
            return row.hot and "*"
          end,
        },
        { field = "depth", kind = "number", only = "data" },
        {
          field = "name",
          title = "function",
          kind = "name",
          suffix = function(row)
            return profile:is_inlined(row) and " (inlined)" or nil
          end,
        },
        { field = "file", only = "data" },
        { field = "estimated", only = "data" },
      },
    })
  end,
}
