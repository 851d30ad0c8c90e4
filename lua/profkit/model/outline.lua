--- Profile:outline: the call tree as a report shows it, alone or laid over another profile's.

local Builder = require "profkit.model.builder"
local metrics = require "profkit.model.metrics"
local profile = require "profkit.model.profile"
local resolve = require("profkit.base.options").resolve
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = profile.methods

---An inverted tree of one deep recursion is as large as the square of its depth.
local INVERTED_DEPTH = 500

---Lists that are indexed alike, in preorder with the heaviest child first. Index 0 is the root, which
---has no function.
---@class profkit.Outline
---@field count integer the last index
---@field fn profkit.Function[]
---@field depth table<integer, integer> 1 for the children of the root
---@field self table<integer, number> if inverted: the cost of the stacks that start here
---@field total table<integer, number>
---@field width table<integer, number> the list `total` itself, unless widths differ from totals
---@field base? table<integer, number> the totals of the base
---@field calls? table<integer, integer>
---@field omitted table<integer, integer> children left out
---@field omitted_cost table<integer, number> their width
---@field estimated boolean
---@field signed boolean some stack has a negative cost, so a total may hide costs that cancel

---@class profkit.OutlineOptions
---@field threshold? number in percent
---@field depth? integer
---@field inverted? boolean
---@field absolute? boolean a stack's width is its absolute cost, so that nothing cancels out
---@field base? profkit.Profile to compare with; a stack is as wide as on its costlier side

local OPTIONS =
  { threshold = 0, depth = { type = "integer" }, inverted = false, absolute = false, base = {} }

---One store with the costs of two profiles of stacks, as its first and its second metric.
---@param new profkit.Profile
---@param base profkit.Profile
---@return profkit.Data
local function overlaid(new, base)
  local builder <close> =
    Builder.new { metrics = { { name = "new" }, { name = "base" } }, shape = "stacks" }
  for place, side in ipairs { new, base } do
    local plan = { metrics = {}, factors = {}, merge_lines = true, merge_call_lines = true }
    for metric in ipairs(side.metrics) do
      plan.metrics[metric], plan.factors[metric] = place, 0
    end
    plan.factors[side._index] = metrics.factor(side.metrics[side._index], new.metrics[new._index])
      or util.raise("a base in %s cannot be compared with a profile in %s", side.unit, new.unit)
    side._data.store:rewrite(builder.store, plan)
  end
  return assert(builder:finish())._data
end

---The call tree as parallel lists, which is quicker than the rows of `calltree`.
---@param options profkit.OutlineOptions?
---@return profkit.Outline
function Profile:outline(options)
  options = resolve("outline", OPTIONS, options)
  if options.base and not profile.is_profile(options.base) then
    util.raise("outline: the base must be a profile, not %s", text.quote(options.base))
  end
  local stacks = self:as_stacks()
  local base = options.base and options.base:as_stacks() or nil
  local data = base and overlaid(stacks, base) or stacks._data:without_call_lines()
  local signed, fn, depth, own, total, calls, omitted, omitted_cost, width, base_total =
    data.store:outline(
      base and 1 or self._index,
      units.least(1, options.threshold),
      self.percent_base,
      options.depth or (options.inverted and INVERTED_DEPTH or 0x7fffffff),
      options.inverted,
      options.absolute,
      base and 2
    )
  local records = not base and data:records()
  local record_of = util.memo(function(id) -- of two profiles' functions, few may be shown
    return records and records[id] or (data:record(id))
  end)
  fn[0] = nil
  for i, id in ipairs(fn) do
    fn[i] = record_of(id)
  end
  return {
    count = #fn,
    fn = fn,
    depth = depth,
    self = own,
    total = total,
    width = width or total,
    base = base and base_total,
    calls = stacks.counted and not (options.inverted or base) and calls or nil,
    omitted = omitted,
    omitted_cost = omitted_cost,
    estimated = stacks.estimated or base and base.estimated or false,
    signed = signed,
  }
end
