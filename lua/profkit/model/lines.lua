--- Questions about a profile's source lines.

local resolve = require("profkit.base.options").resolve
local selector = require "profkit.base.selector"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---Figures as lists that are indexed alike, with a hole for what is unknown or false.
---@class profkit.LineLists
---@field count integer
---@field count_without_limit integer
---@field fn profkit.Function[]
---@field file table<integer, string>
---@field line integer[]
---@field self number[] of lines
---@field total number[] counts recursion once
---@field estimated table<integer, true>
---@field callee profkit.Function[] of calls
---@field calls table<integer, integer> of calls
---@field without_line number the self cost that has no line

---Whether some self cost has a line, and whether some call has.
---@return boolean
---@return boolean
function Profile:has_lines()
  return self._data.store:has_lines()
end

---The lines that have a cost, in the functions `of` or in all, the largest self cost first. With
---`calls`, the calls that were made from them instead, in the same order for every metric.
---@param options { of?: profkit.Selector, calls?: boolean, limit?: integer }? the limit is on lines
---@return profkit.LineLists
function Profile:line_lists(options)
  options = resolve("line_lists", { of = {}, calls = false, limit = { type = "integer" } }, options)
  local data, lists = self._data, {}
  local wanted = options.of ~= nil and selector.pick(options.of, data:used()) or nil
  local needs_graph = self.shape == "graph" and select(2, self:has_lines())
  local graph = needs_graph and data:graph(self._index, true) or nil
  local limit = math.min(options.limit or 0, 0x7fffffff)
  -- stylua: ignore
  lists.count, lists.count_without_limit, lists.without_line, lists.fn, lists.file, lists.line,
    lists.callee, lists.self, lists.total, lists.calls, lists.estimated =
    data.store:lines(self._index, data:records(), wanted, graph, options.calls, limit)
  for i = 1, (self.estimated or self.self_estimated) and lists.count or 0 do
    lists.estimated[i] = true
  end
  return lists
end
