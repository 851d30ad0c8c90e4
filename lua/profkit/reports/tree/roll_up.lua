--- Adds up self cost by directory, module or namespace. Each path is made a stack of a new profile,
--- whose outline then has the sums.

local nonzero = require "profkit.reports.shared.nonzero"
local pk = require "profkit"
local split_path = require "profkit.reports.shared.split_path"

---Each gives a path or a list of components, or nothing for a function that is lost.
---@type table<string, fun(fn: table): string|string[]|nil>
local PLACES = {
  path = function(fn)
    return fn.file
  end,
  module = function(fn)
    return fn.module
  end,
  namespace = function(fn)
    return pk.names.scopes(fn.name)
  end,
}

---In that profile a frame's `line` is one of these kinds, and its `column` is a function's rank.
local DIR, FILE, FUNCTION = 1, 2, 3
local KINDS = { "dir", "file", "function" }

---@param functions profkit.Columns
---@param place_of fun(fn: table): string|string[]|nil
---@return profkit.Outline outline
---@return table[] lost
---@return integer found
local function place_all(functions, place_of)
  local builder, nodes, lost, found = pk.builder(), {}, {}, 0
  local function child(parent, name, kind, index)
    return builder:node(parent, builder:fn { name = name, line = kind, column = index })
  end
  local function node_for(place)
    local is_list = type(place) == "table"
    local key = is_list and table.concat(place, "\0") .. "\0" or place
    if not nodes[key] then
      local components = is_list and place or split_path(tostring(place))
      for i, component in ipairs(components) do
        nodes[key] =
          child(nodes[key], tostring(component), i == #components and not is_list and FILE or DIR)
      end
    end
    return nodes[key]
  end
  for _, index in ipairs(nonzero(functions.self)) do
    local fn, cost = functions.fn[index], functions.self[index]
    local place = place_of(fn)
    local node = place and place ~= "" and node_for(place)
    if node then
      builder:charge(child(node, fn.name, FUNCTION, index), cost)
      found = found + 1
    else
      lost[#lost + 1] =
        { name = fn.name, self = cost, module = fn.module, line = fn.line, column = fn.column }
    end
  end
  return assert(builder:finish()):outline(), lost, found
end

---@param outline profkit.Outline
---@return table<integer, integer[]> by node
local function children_of(outline)
  local children, open = { [0] = {} }, { [0] = 0 }
  for node = 1, outline.count do
    local depth = outline.depth[node]
    open[depth], children[node] = node, outline.fn[node].line ~= FUNCTION and {} or nil
    table.insert(children[open[depth - 1]], node)
  end
  return children
end

---@param profile profkit.Profile
---@param options table
---@return table[] rows in preorder
---@return table[] lost
---@return integer found
return function(profile, options)
  local functions = profile:columns "functions"
  local outline, lost, found = place_all(functions, PLACES[options.by] or options.by)
  local children, list = children_of(outline), {}
  local least = pk.units.least(profile.percent_base, options.threshold)
  local separator = options.by == "namespace" and "::" or "/"
  local estimated = profile.self_estimated or nil

  ---Joins a chain of only children. A file keeps its own row, even over a single function.
  local function row_for(node, above, depth)
    local components = { outline.fn[node].name }
    while children[node] and #children[node] == 1 and children[children[node][1]] do
      node = children[node][1]
      components[#components + 1] = outline.fn[node].name
    end
    local frame, name =
      outline.fn[node], #components > 1 and table.concat(components, separator) or components[1]
    local fn = frame.column and functions.fn[frame.column]
    local path = above and above .. (fn and ":" or separator) .. name or name
    local row = {
      path = path,
      name = name,
      depth = depth,
      kind = KINDS[frame.line],
      self = outline.total[node],
      self_estimated = estimated,
    }
    if fn then
      row.file, row.line, row.column, row.module = fn.file, fn.line, fn.column, fn.module
    end
    return row, node
  end

  local open = { { nodes = children[0], at = 0, count = 0, rest = 0 } }
  while #open > 0 do
    local level, depth = open[#open], #open
    level.at = level.at + 1
    local node = level.nodes[level.at]
    if not node then
      if level.count > 0 then
        local name = ("(%d more)"):format(level.count)
        list[#list + 1] = {
          path = level.path and level.path .. separator .. name or name,
          name = name,
          depth = depth,
          kind = "rest",
          self = level.rest,
          self_estimated = estimated,
        }
      end
      open[depth] = nil
    elseif math.abs(outline.total[node]) < least then
      level.count, level.rest = level.count + 1, level.rest + outline.total[node]
    else
      local row, last = row_for(node, level.path, depth)
      list[#list + 1] = row
      if children[last] and depth ~= options.depth then
        open[depth + 1] = { nodes = children[last], at = 0, count = 0, rest = 0, path = row.path }
      end
    end
  end
  return list, lost, found
end
