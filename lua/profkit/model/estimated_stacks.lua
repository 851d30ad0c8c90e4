--- Profile:as_stacks: estimates a graph's stacks, and says where they miss its measured totals.

local Builder = require "profkit.model.builder"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local resolve = require("profkit.base.options").resolve
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---Estimated call paths below this percentage of the total join their caller's heaviest path.
local DEFAULT_THRESHOLD = 0.01

---In percent of the whole: a function's total may be this far off without a warning, and this far
---without the labels being suspected.
local TOLERANCE, LABEL_TOLERANCE = 5, 0.1

local MOST_NAMED = 3

---@alias profkit.Misfit { id: integer, measured: number, estimated: number, gap: number }

---@param profile profkit.Profile
---@param parts fun(): profkit.Data? iterates over graphs that add up to the profile
---@param threshold number
---@return profkit.Data # with the current metric's costs, and the same ids of functions as the profile
local function unfold(profile, parts, threshold)
  local builder <close> = Builder.new { metrics = profile.metrics, shape = "stacks" }
  profile._data.store:copy_functions(builder.store)
  local least = math.abs(profile.total * (threshold / 100))
  for part in parts do
    local graph, _ <close> = part:temporary_graph(profile._index)
    graph:unfold(builder.store, least > 0 and least or math.huge, part == profile._data)
  end
  return assert(builder:finish())._data:sharing_records(profile._data)
end

---The functions whose total on the stacks is more than `percent` of the whole from the measured one.
---@param graph_data profkit.Data
---@param stacks_data profkit.Data
---@param metric integer
---@param percent number
---@return profkit.Misfit[] misfits the worst first
---@return number gaps their sum
local function find_misfits(graph_data, stacks_data, metric, percent)
  local graph, stacks = graph_data:graph(metric), stacks_data:graph(metric)
  local tolerance = math.abs(graph_data:total(metric)) * percent / 100
  local misfits, seen, gaps = {}, {}, 0
  for _, side in ipairs(tolerance > 0 and { graph, stacks } or {}) do
    for _, id in ipairs((side:rank("total", nil, tolerance))) do
      local _, measured, _, _, is_estimate = graph:function_at(id)
      local estimated = select(2, stacks:function_at(id)) or 0
      local gap = math.abs((measured or estimated) - estimated)
      if gap > tolerance and not seen[id] and not is_estimate then
        table.insert(misfits, { id = id, measured = measured, estimated = estimated, gap = gap })
        seen[id], gaps = true, gaps + gap
      end
    end
  end
  table.sort(misfits, function(a, b)
    return a.gap > b.gap or a.gap == b.gap and a.id < b.id
  end)
  return misfits, gaps
end

---@param profile profkit.Profile
---@return fun(): profkit.Data?
local function whole(profile)
  local data = profile._data ---@type profkit.Data?
  return function()
    local only = data
    data = nil
    return only
  end
end

---The part of a graph that has each set of labels. They are cut by halves, as a pass over the whole
---for each of thousands of processes would take the square of their number.
---@param profile profkit.Profile
---@return fun(): profkit.Data?
local function each_label_set(profile)
  local waiting = { profile._data }
  return function()
    while #waiting > 0 do
      local data = table.remove(waiting)
      local ids = data.store:label_sets()
      if #ids < 2 then
        return data
      end
      for half = 2, 1, -1 do
        local dropped = {}
        for i, id in ipairs(ids) do
          if (i <= #ids // 2) ~= (half == 1) then
            dropped[id] = false
          end
        end
        local builder <close> = Builder.new { metrics = profile.metrics, shape = "graph" }
        data.store:rewrite(builder.store, { labels = dropped })
        table.insert(waiting, assert(builder:finish())._data)
      end
    end
  end
end

---Each thread or process has a graph of its own, so each set of labels is unfolded alone. But where
---a function calls one with other labels that loses the call, and the whole graph does better.
---@param profile profkit.Profile
---@param threshold number
---@return profkit.Data
local function estimate(profile, threshold)
  local data = profile._data
  if #data.store:label_sets() < 2 or profile.shape == "flat" then
    return unfold(profile, whole(profile), threshold)
  end
  local judged = profile._index
  local apart = unfold(profile, each_label_set(profile), threshold)
  local _, gaps_apart = find_misfits(data, apart, judged, LABEL_TOLERANCE)
  if gaps_apart == 0 then
    return apart
  end
  local together = unfold(profile, whole(profile), threshold)
  local _, gaps_together = find_misfits(data, together, judged, LABEL_TOLERANCE)
  return gaps_together < gaps_apart * 0.9 and together or apart
end

---@param profile profkit.Profile
---@param stacks profkit.Data
---@param is_of_interest? fun(fn: profkit.Function): any such functions are named first
---@return string?
local function misfit_warning(profile, stacks, is_of_interest)
  local misfits = find_misfits(profile._data, stacks, profile._index, TOLERANCE)
  local first, rest = {}, {}
  for _, misfit in ipairs(misfits) do
    local fn = profile._data:record(misfit.id)
    table.insert(
      is_of_interest and is_of_interest(profile._data:records()[misfit.id]) and first or rest,
      ("%s gets %s for a measured %s"):format(
        text.quote(fn.name),
        units.percent(misfit.estimated, profile.total),
        units.percent(misfit.measured, profile.total)
      )
    )
  end
  if #misfits == 0 then
    return nil
  end
  local named = math.min(#misfits, MOST_NAMED)
  return ("estimated stacks do not match the file's totals%s: %s%s; top, callers and callees of the unfiltered profile give the measured figures"):format(
    profile.metrics[profile._index].waits and ", which include waiting" or "",
    table.concat(util.joined(first, rest), ", ", 1, named),
    #misfits > named and (", and %d more differ"):format(#misfits - named) or ""
  )
end

---@param threshold number?
---@param is_of_interest? fun(fn: profkit.Function): any
---@return profkit.Profile
function Profile:_as_stacks(threshold, is_of_interest)
  if self.shape == "stacks" then
    return self
  end
  threshold = threshold or DEFAULT_THRESHOLD
  local cache = self._data.stacks
  local function estimate_for(metric)
    return estimate(self:_with { _index = metric }, threshold)
  end
  cache[threshold] = cache[threshold]
    or estimate_for(self._index):for_one_metric(self._index, estimate_for)
  local stacks = self:_with {
    _data = cache[threshold],
    _unfiltered = self:_unfiltered_totals(1),
    shape = "stacks",
    estimated = self.shape == "graph",
  }
  local warning = misfit_warning(self, stacks._data, is_of_interest)
  if warning and self._warn then
    self._warn(warning)
  end
  return warning and stacks:with_warning(warning) or stacks
end

---@class profkit.StacksOptions
---@field threshold? number in percent: how far rare call paths are told apart

---The profile with stacks: itself if it has them. A graph gives estimated ones, which keep every
---self cost; a flat profile gives stacks of one frame.
---@param options profkit.StacksOptions?
---@return profkit.Profile
function Profile:as_stacks(options)
  if self.shape == "stacks" then
    return self
  end
  local threshold = resolve("as_stacks", { threshold = DEFAULT_THRESHOLD }, options).threshold
  if threshold == 0 then
    util.raise "the threshold of estimated stacks must be a percentage above 0"
  end
  return self:_as_stacks(threshold)
end
