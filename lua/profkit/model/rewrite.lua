--- Profile:rewrite, which every filter is made of. Lua judges each function, file and label set
--- once; the core then rewrites the tables in one pass.

local Builder = require "profkit.model.builder"
local bound_merged_totals = require "profkit.model.merged_totals"
local selector = require "profkit.base.selector"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---@alias profkit.Step { frame?: profkit.Selector, run?: boolean, without?: profkit.Selector }

---Selectors and steps see the functions as they were before the rewrite.
---@class profkit.Plan
---@field rename? fun(fn: profkit.Function): table|string|nil, boolean? a function's replacement, and whether calls to it are dropped
---@field expand? fun(fn: profkit.Function): { fn: table, line?: integer, file?: string }[]? the frames, root first, that replace a function; without stacks, the last
---@field between? { from: integer, to: integer } keep the cost that arose in this range, in ns
---@field file? fun(path: string): string? a file's new path
---@field labels? fun(labels: table<string, string>): boolean|string whether to keep that cost, or the name of a new root for it
---@field scale? number
---@field metric? { name: string, unit?: string } keep only this metric, perhaps scaled to another unit
---@field merge_repeats? boolean a function that calls itself becomes one frame
---@field merge_lines? boolean costs are no longer told apart by line
---@field flatten? boolean keep only self costs, with their lines and labels
---@field path? profkit.Step[] keep the stacks that contain these steps (this and the rest need stacks)
---@field negate? boolean drop those stacks instead
---@field hide? profkit.Selector
---@field only? profkit.Selector
---@field prune? profkit.Selector
---@field from? profkit.Selector
---@field fold_recursion? boolean

local HIDE, PRUNE, REROOT, ABSORB = 1, 2, 4, 8 -- as in csrc/core/rewrite.h
local MAX_STEPS = 63
-- stylua: ignore
local IS_PART = util.set {
  "rename", "expand", "between", "file", "labels", "scale", "metric", "merge_repeats", "merge_lines", "flatten",
  "path", "negate", "hide", "only", "prune", "from", "fold_recursion",
}

local ONLY_SELECTS = util.set { "between", "path", "negate", "scale", "metric" }

---A builder with the profile's metrics.
---@param options table
---@return profkit.Builder
function Profile:_builder(options)
  return Builder.new(util.merged({ metrics = self.metrics }, options))
end

---A plan in the core's terms, and what is to be said of it.
---@class profkit.Draft
---@field profile profkit.Profile
---@field builder profkit.Builder
---@field matches string[]
---@field warnings string[]
---@field core table
---@field new_names table<string, true> those of the replacements
local Draft = {}
Draft.__index = Draft

---Sets `bit` in `masks` for the functions that are selected, or for the others.
---@param masks table<integer, integer>
---@param bit integer
---@param wanted profkit.Selector?
---@param others boolean?
function Draft:mark(masks, bit, wanted, others)
  if wanted == nil and not others then
    return
  end
  local records, picked = self.profile._data:used(), {}
  if wanted ~= nil then
    local match, warning
    picked, match, warning = selector.pick(wanted, records)
    self.matches[#self.matches + 1] = match
    self.warnings[#self.warnings + 1] = warning
  end
  for id = 1, #records do
    if (not picked[id]) == (others or false) then
      masks[id] = (masks[id] or 0) | bit
    end
  end
end

---@param steps profkit.Step[]
function Draft:add_path(steps)
  if #steps > MAX_STEPS then
    util.raise("a path is over the limit of %d steps", MAX_STEPS)
  end
  local core = self.core
  core.steps, core.runs, core.accepts = #steps, 0, {}
  for i, step in ipairs(steps) do
    local bit = 1 << (i - 1)
    core.runs = core.runs | (step.run and bit or 0)
    self:mark(core.accepts, bit, step.frame or step.without, step.frame == nil)
  end
end

---@param rename fun(fn: profkit.Function): table|string|nil, boolean?
function Draft:add_replacements(rename)
  self.core.functions, self.new_names = {}, {}
  for id, fn in ipairs(self.profile._data:used()) do
    local new, absorbed
    if fn then
      new, absorbed = rename(fn)
    end
    if new then
      new = type(new) == "table" and new or { name = new }
      if self.profile:is_inlined(fn) and not (absorbed or self.core.merge_repeats) then
        new = util.merged(new, { inlined = true })
      end
      self.core.functions[id], self.new_names[new.name] = self.builder:fn(new), true
      if absorbed then
        self.core.actions[id] = (self.core.actions[id] or 0) | ABSORB
      end
    end
  end
end

---@param expand fun(fn: profkit.Function): table[]?
function Draft:add_expansions(expand)
  self.core.functions, self.core.expansions = self.core.functions or {}, {}
  for id, fn in ipairs(self.profile._data:used()) do
    local frames = {}
    for i, frame in ipairs(fn and expand(fn) or {}) do
      self.core.functions[id] = self.builder:fn(frame.fn)
      frames[i] = self.builder:at(self.core.functions[id], frame.line, frame.file)
    end
    self.core.expansions[id] = frames[1] and frames
  end
end

---By new function, the old ones that were merged into it, where there are several.
---@return table<integer, integer[]>
function Draft:merged_functions()
  local members, groups = {}, {}
  for id, fn in ipairs(self.profile._data:used()) do
    local new = self.core.functions[id] or fn and self.new_names[fn.name] and self.builder:fn(fn)
    if new and (self.core.actions[id] or 0) & ABSORB == 0 then
      members[new] = members[new] or {}
      table.insert(members[new], id)
      groups[new] = members[new][2] and members[new]
    end
  end
  return groups
end

---@param move fun(path: string): string?
function Draft:add_files(move)
  local store = self.profile._data.store
  self.core.files = {}
  for _, id in ipairs(store:files()) do
    local path = move(store:string_at(id) --[[@as string]])
    self.core.files[id] = path and path ~= "" and self.builder.store:add_string(path) or nil
  end
end

---@param judge fun(labels: table<string, string>): boolean|string
function Draft:add_labels(judge)
  local data = self.profile._data
  self.core.labels = {}
  for _, id in ipairs(data.store:label_sets()) do
    local verdict = judge(data:label_sets()[id])
    if not verdict then
      self.core.labels[id] = false
    elseif type(verdict) == "string" then
      if self.profile.shape ~= "stacks" then
        util.raise "only stacks can be given a new root: use as_stacks first"
      end
      self.core.labels[id] = self.builder:fn { name = verdict }
    end
  end
end

---@param plan profkit.Plan
function Draft:add(plan)
  local core = self.core
  self:mark(core.actions, HIDE, plan.hide)
  self:mark(core.actions, HIDE, plan.only, plan.only ~= nil)
  self:mark(core.actions, PRUNE, plan.prune)
  self:mark(core.actions, REROOT, plan.from)
  core.reroot, core.negated, core.flatten = plan.from ~= nil, plan.negate, plan.flatten
  core.merge_repeats, core.fold_recursion = plan.merge_repeats, plan.fold_recursion
  core.merge_lines, core.only_selects, core.is_only_source = plan.merge_lines, true, true
  for part in pairs(plan) do
    core.only_selects = core.only_selects and ONLY_SELECTS[part]
  end
  for metric = 1, #self.profile.metrics do
    local is_dropped = plan.metric and metric ~= self.profile._index
    core.metrics[metric] = plan.metric and 1
    core.factors[metric] = is_dropped and 0 or plan.scale
  end
  if plan.path then
    self:add_path(plan.path)
  end
  if plan.rename then
    self:add_replacements(plan.rename)
  end
  if plan.expand then
    self:add_expansions(plan.expand)
  end
  if plan.between then
    self.profile:_require_time()
    self.warnings[#self.warnings + 1] = self.profile:_untimed_warning()
    core.from, core.to = plan.between.from or 0, plan.between.to or math.maxinteger
  end
  if plan.file then
    self:add_files(plan.file)
  end
  if plan.labels then
    self:add_labels(plan.labels)
  end
end

---Every metric's total before the first filter, scaled as the profile is.
---@param scale number
---@return number[]
function Profile:_unfiltered_totals(scale)
  local totals = {}
  for metric = 1, #self.metrics do
    local total = self._unfiltered and self._unfiltered[metric] or self._data:total(metric)
    totals[metric] = total * scale
  end
  return totals
end

---The frames that stand for the missing root of a stack: in files, in recordings of Lua, and in Massif's.
local TRUNCATED = util.set { "[truncated]", "(truncated)", "(below threshold)" }

---By metric, the cost of the stacks that lost their root. Any function may have been on them.
---@param scale number
---@return number[]
function Profile:_rootless_costs(scale)
  local data, costs = self._data, {}
  local roots = {}
  for id, fn in ipairs(self._rootless and {} or data:used()) do
    roots[#roots + 1] = fn and TRUNCATED[fn.name] and id or nil
  end
  for metric = 1, #self.metrics do
    local cost = self._rootless and self._rootless[metric] or 0
    for _, id in ipairs(roots) do
      cost = cost + (select(2, data:graph(metric):function_at(id)) or 0)
    end
    costs[metric] = cost * 1.0 * scale
  end
  return costs
end

---@param metrics profkit.Metric[]
---@param scale number
---@return profkit.Metric[]
local function scaled_metrics(metrics, scale)
  return util.map(metrics, function(metric)
    return util.merged(metric, { period = metric.period and math.abs(metric.period * scale) })
  end)
end

---Tells whether any selector of a plan picks a function.
---@param plan profkit.Plan
---@return profkit.Predicate
local function selected_by(plan)
  local selectors = {}
  for _, part in ipairs { "hide", "only", "prune", "from" } do
    selectors[#selectors + 1] = plan[part]
  end
  for _, step in ipairs(plan.path or {}) do
    selectors[#selectors + 1] = step.frame or step.without
  end
  return selector.compile(selectors)
end

---A new profile, changed as the plan says. A graph is first turned into estimated stacks if the
---plan needs them.
---@param plan profkit.Plan
---@return profkit.Profile
function Profile:rewrite(plan)
  if type(plan) ~= "table" then
    util.raise("a plan is a table, not %s", text.quote(plan))
  end
  for part in pairs(plan) do
    if not IS_PART[part] then
      util.raise("a plan has no part %s", text.quote(part))
    end
  end
  local moves_cost = plan.path or plan.hide or plan.only or plan.prune or plan.from
  local loses_roots, scale = moves_cost or plan.rename or plan.flatten, plan.scale or 1
  local rootless = (self._rootless or loses_roots) and self:_rootless_costs(scale)
  self = plan.metric and self:use(plan.metric.name) or self
  if moves_cost or plan.fold_recursion then
    if self.shape == "flat" then
      util.raise "this filter needs call stacks, and a flat profile does not say who called whom"
    end
    self = self:_as_stacks(nil, selected_by(plan))
  end
  self = self.shape == "graph" and self:_with_all_metrics() or self
  local shape = plan.flatten and "flat" or self.shape
  local metrics, unfiltered = scaled_metrics(self.metrics, scale), self:_unfiltered_totals(scale)
  if plan.metric then
    metrics = { util.merged(metrics[self._index], plan.metric) }
    unfiltered = { unfiltered[self._index] }
  end
  local builder <close> = self:_builder { shape = shape, counted = self.counted, metrics = metrics }
  local core = { actions = {}, metrics = {}, factors = {}, hidden = "(hidden)", keep_time = true }
  local draft = setmetatable(
    { profile = self, builder = builder, core = core, matches = {}, warnings = {} },
    Draft
  )
  draft:add(plan)
  local is_estimate = self._data.store:rewrite(builder.store, core)
  local keeps_costs = scale == 1 and not plan.metric and not plan.labels
  local groups = shape == "graph" and plan.rename and keeps_costs and draft:merged_functions()
  local result, problem = builder:finish()
  if not result then
    error(problem, 0)
  elseif select(3, builder.store:sizes()) == 0 and #draft.warnings == 0 and self.total ~= 0 then
    draft.warnings[1] = "nothing is left after the filter"
  end
  if is_estimate then
    table.insert(
      draft.warnings,
      "the range cuts through events that were merged to fit in profkit.limits.time_log, so its costs are estimates"
    )
  end
  local data = groups and next(groups) and bound_merged_totals(self, result, groups) or result._data
  if self._data:is_for_one_metric() then
    local copy = util.merged(plan)
    data:for_one_metric(self._index, function(metric)
      return self:_with({ _index = metric }):rewrite(copy)._data
    end)
  end
  return self:_with {
    _data = data,
    _index = plan.metric and 1,
    _unfiltered = unfiltered,
    _inlined = result._inlined and util.merged(self._inlined, result._inlined),
    _rootless = rootless and (plan.metric and { rootless[self._index] } or rootless),
    shape = shape,
    metrics = result.metrics,
    counted = result.counted,
    _range = core.from and {
      from = math.max(core.from, self._range and self._range.from or 0),
      to = math.min(core.to, self._range and self._range.to or math.maxinteger),
    },
    estimated = is_estimate or self.estimated,
    self_estimated = is_estimate or self.self_estimated or (self.estimated and moves_cost and true),
    matches = util.joined(self.matches, draft.matches),
    warnings = util.joined(self.warnings, draft.warnings),
  }
end
