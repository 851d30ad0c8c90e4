--- Profile:trim: stacks of a bounded size, for a report that hands a whole profile on.

local resolve = require("profkit.base.options").resolve

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

local OPTIONS = { limit = { type = "integer" }, subset = false, merge_lines = false }

---The stacks with about `limit` nodes and events at most. The light branches under a node become one
---frame. With `subset`, some of them are drawn at random and scaled to stand for the rest.
---@param options { limit?: integer, subset?: boolean, merge_lines?: boolean }?
---@return profkit.Profile trimmed which shares the function records
---@return number threshold the percentage below which a branch was light; 0 if none was
function Profile:trim(options)
  options = resolve("trim", OPTIONS, options)
  local stacks = self:as_stacks()
  stacks = self.shape == "graph" and stacks or stacks:_with_all_metrics()
  local builder <close> = stacks:_builder { shape = "stacks", counted = stacks.counted }
  stacks._data.store:copy_functions(builder.store)
  local merged = not options.subset and builder:fn { name = "(merged small calls)" } or nil
  local limit = options.limit ~= 0 and options.limit or math.huge
  local share = stacks._data.store:trim(builder.store, limit, merged, options.merge_lines)
  local data = assert(builder:finish())._data:sharing_records(stacks._data)
  if stacks._data:is_for_one_metric() then
    data:for_one_metric(self._index, function(metric)
      return self:_with({ _index = metric }):trim(options)._data
    end)
  end
  local is_estimate = options.subset and share > 0
  local trimmed = stacks:_with {
    _data = data,
    estimated = stacks.estimated or is_estimate,
    self_estimated = stacks.self_estimated or is_estimate,
  }
  return trimmed, share * 100
end
