--- Adds up self cost by directory, module or namespace.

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

---A row of the report, which gets its path and depth when it is listed.
---@class profkit.TreeNode
---@field name string
---@field kind "dir"|"file"|"function"|"rest"
---@field self number with all that is under it
---@field children? profkit.TreeNode[]
---@field path? string
---@field depth? integer
---@field self_estimated? boolean

---@param profile profkit.Profile
---@param place_of fun(fn: table): string|string[]|nil
---@return profkit.TreeNode root
---@return table[] lost
---@return integer found
local function place_all(profile, place_of)
  local root, parents, lost, found = { self = 0, children = {} }, {}, {}, 0
  local named, by_place = { [root] = {} }, {}
  local function branch(parent, name, kind)
    local node = named[parent][kind .. name]
    if not node then
      node = { name = name, kind = kind, self = 0, children = {} }
      named[parent][kind .. name], named[node], parents[node] = node, {}, parent
      table.insert(parent.children, node)
    end
    return node
  end
  local function node_for(place)
    local is_list = type(place) == "table"
    local key = is_list and table.concat(place, "\0") .. "\0" or place
    if not by_place[key] then
      local components, node = is_list and place or split_path(tostring(place)), root
      for i, name in ipairs(components) do
        node = branch(node, tostring(name), i == #components and not is_list and "file" or "dir")
      end
      by_place[key] = node
    end
    return by_place[key]
  end
  local functions = profile:columns "functions"
  local records, costs = functions.fn:list(), functions.self:list()
  for _, index in ipairs(nonzero(functions.self):list()) do
    local fn = records[index]
    local place = place_of(fn)
    local node = place and place ~= "" and node_for(place) or root
    local row = {
      name = fn.name,
      self = costs[index],
      module = fn.module,
      line = fn.line,
      column = fn.column,
    }
    if node == root then
      table.insert(lost, row)
    else
      row.kind, row.file, found = "function", fn.file, found + 1
      table.insert(node.children, row)
      while node do
        node.self, node = node.self + row.self, parents[node]
      end
    end
  end
  return root, lost, found
end

---Takes a node's children from it, the costliest last.
---@param node profkit.TreeNode
---@return profkit.TreeNode[]
local function take_children(node)
  local children, ranks = node.children or {}, {}
  for rank, child in ipairs(children) do
    ranks[child] = rank
  end
  table.sort(children, function(a, b)
    if a.self ~= b.self then
      return a.self < b.self
    end
    return a.name == b.name and ranks[a] > ranks[b] or pk.text.precedes(b.name, a.name)
  end)
  node.children = nil
  return children
end

---@param profile profkit.Profile
---@param options table
---@return profkit.TreeNode[] rows in preorder
---@return table[] lost
---@return integer found
return function(profile, options)
  local root, lost, found = place_all(profile, PLACES[options.by] or options.by)
  local least = pk.units.least(profile.percent_base, options.threshold)
  local separator = options.by == "namespace" and "::" or "/"
  local list, open = {}, { { nodes = take_children(root), count = 0, rest = 0 } }
  local estimated = profile.self_estimated or nil

  local function add(row, above)
    local joint = row.kind == "function" and ":" or separator
    row.path, row.depth = above and above .. joint .. row.name or row.name, #open
    list[#list + 1], row.self_estimated = row, estimated
  end

  while #open > 0 do
    local level = open[#open]
    local node = table.remove(level.nodes)
    if not node then
      if level.count > 0 then
        add(
          { name = ("(%d more)"):format(level.count), kind = "rest", self = level.rest },
          level.path
        )
      end
      open[#open] = nil
    elseif math.abs(node.self) < least then
      level.count, level.rest = level.count + 1, level.rest + node.self
    else
      -- A chain of only children is joined. A file keeps its own row, even over a single function.
      local names = node.children and { node.name }
      while names and #node.children == 1 and node.children[1].children do
        node = node.children[1]
        table.insert(names, node.name)
      end
      node.name = names and table.concat(names, separator) or node.name
      add(node, level.path)
      local children = names and take_children(node)
      if children and #open ~= options.depth then
        table.insert(open, { nodes = children, count = 0, rest = 0, path = node.path })
      end
    end
  end
  return list, lost, found
end
