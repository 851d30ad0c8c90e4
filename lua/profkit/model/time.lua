--- Questions about when a profile's cost arose.

local column = require "profkit.base.column"
local is_negligible = require "profkit.base.is_negligible"
local resolve = require("profkit.base.options").resolve
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---Raises unless the profile has time.
function Profile:_require_time()
  if self.duration and not self._lacks_time then
    return
  elseif self.duration then
    util.raise 'this profile was loaded without its time; add "time" to `needs`'
  elseif #self.sources > 1 then
    util.raise("merging files drops their time; ask about one file")
  end
  util.raise(
    "this profile does not say when its cost arose. Time is kept from perf, V8 (node --cpu-prof),"
      .. " py-spy and rbspy (as speedscope), Chrome traces, JFR, Firefox, heaptrack,"
      .. " Massif and"
      .. " `profkit record --mode sample`, but not in profkit's exports"
  )
end

---A time of this profile as text, in its `time_unit` if it has one.
---@param time number
---@return string
function Profile:format_time(time)
  if not math.type(time) then
    util.raise("format_time: expected a number")
  end
  local unit = self.time_unit and text.printable(self.time_unit)
  return unit and units.count(math.floor(time + 0.5)) .. " " .. unit or units.format(time, "ns")
end

---A function or a label's value, with its cost in each bucket.
---@class profkit.TimeSeries
---@field name string
---@field fn? profkit.Function
---@field cost number in all
---@field peak? number of a level: the highest at the end of a bucket
---@field [integer] number

---@class profkit.CostOverTime
---@field edges integer[] in ns: bucket i runs from edges[i] up to edges[i + 1]
---@field all number[] the cost in each bucket
---@field series profkit.TimeSeries[] the costliest first
---@field estimated boolean
---@field is_level boolean each figure is then the level at the end of its bucket
---@field moments? integer[] with `peaks`: when each bucket's figures were taken, if not at its end
---@field untimed number the cost that has no time, and is in no bucket

---@param profile profkit.Profile
---@param figure "self"|"total"
---@param limit integer?
---@param least number?
---@return profkit.TimeSeries[] series
---@return table<integer, integer> by function
local function function_series(profile, figure, limit, least)
  local data, series, places = profile._data, {}, {}
  for i, id in ipairs((data:graph(profile._index):rank(figure, limit, least))) do
    local fn = data:record(id)
    series[i], places[id] = { name = fn.name, fn = fn }, i
  end
  return series, places
end

---The names that several threads have.
---@param sets table<integer, table<string, string>>
---@return table<string, boolean>
local function shared_thread_names(sets)
  local tid_of, is_shared = {}, {}
  for _, set in pairs(sets) do
    if set.thread and set.tid then
      tid_of[set.thread] = tid_of[set.thread] or set.tid
      is_shared[set.thread] = is_shared[set.thread] or tid_of[set.thread] ~= set.tid
    end
  end
  return is_shared
end

---@param profile profkit.Profile
---@param key string
---@return profkit.TimeSeries[] series
---@return table<integer, integer> by label set
local function label_series(profile, key)
  local series, places, by_value = {}, {}, {}
  local sets = profile._data:label_sets()
  local is_shared = key == "thread" and shared_thread_names(sets) or {}
  for id, set in pairs(sets) do
    local value = set[key] or ("(no %s)"):format(key)
    value = is_shared[value] and set.tid and value .. " · " .. set.tid or value
    if not by_value[value] then
      table.insert(series, { name = value })
      by_value[value] = #series
    end
    places[id] = by_value[value]
  end
  return series, places
end

---@param costs number[]
---@return number
local function sum(costs)
  local total = 0
  for _, cost in ipairs(costs) do
    total = total + cost
  end
  return total
end

---@param from integer
---@param to integer
---@param options { buckets: integer, step?: integer }
---@return integer[]
local function edges_of(from, to, options)
  local span, step, count, edges = to - from, options.step, options.buckets, { from }
  if step then
    count = step > 0 and math.max((to - 1) // step - from // step + 1, 1) or 0
  end
  if count < 1 or count > 1e6 then
    util.raise("there can be from 1 to 1,000,000 buckets, not %d", count)
  end
  for i = 1, count do
    local even = from + span // count * i + span % count * i // count
    edges[i + 1] = step and math.min((from // step + i) * step, to) or even
  end
  return edges
end

---Turns changes into the level after each, and gives the highest.
---@param changes number[]
---@return number
local function accumulate(changes)
  local level, peak = 0, 0
  for i, change in ipairs(changes) do
    level = level + change
    changes[i], peak = level, math.abs(level) > math.abs(peak) and level or peak
  end
  return peak
end

---When a level is highest in each bucket. It can only turn where an event starts or ends.
---@param profile profkit.Profile
---@param edges integer[]
---@return integer[]
local function highest_moments(profile, edges)
  local events = profile:columns("events", { lines = true })
  local ends = events.time
    + events.duration:map(function(duration)
      return math.max(duration, 1)
    end)
  local turns = column.new({ events.time, ends, column.new(edges) }):distinct()
  turns = util.filter(turns:gather(turns:order()):list(), function(time)
    return time >= edges[1] and time <= edges[#edges]
  end)
  turns[2] = turns[2] or turns[1]
  local changes = profile._data.store:timeline(profile._index, turns, {}, 0, "labels")[0]
  local moments, level, at = {}, 0, 2
  for i = 2, #edges do
    local highest = -math.huge
    moments[i - 1] = edges[i]
    while turns[at] and turns[at] <= edges[i] do
      level = level + changes[at - 1]
      if level > highest then
        highest, moments[i - 1] = level, turns[at]
      end
      at = at + 1
    end
  end
  return moments
end

---A function that ends with nothing may have held the most, so as many are looked at as this allows.
local MOST_LEVELS = 1 << 21

local OPTIONS = {
  buckets = { type = "integer", default = 60 },
  step = { type = "integer" },
  by = {},
  inclusive = false,
  peaks = false,
  limit = { type = "integer" },
}

---Cost over the range that `between` has left, in so many equal `buckets`, or in those that end at
---multiples of `step` ns. `by` is "function" or a label, and gives a series for each of the `limit`
---costliest. With `inclusive`, a function's series has its total and not its self cost. With `peaks`, a level
---is taken where the whole is highest in each bucket, so that a short spike is not missed.
---@param options { buckets?: integer, step?: integer, by?: string, inclusive?: boolean, peaks?: boolean, limit?: integer }?
---@return profkit.CostOverTime
function Profile:over_time(options)
  self:_require_time()
  options = resolve("over_time", OPTIONS, options)
  local limit, range = options.limit ~= 0 and options.limit or nil, self._range or {}
  local from, to = range.from or 0, math.min(range.to or math.maxinteger, self.duration + 1)
  local edges = edges_of(from, math.max(from, to), options)
  local kind, series, places = "labels", {}, {}
  local is_level = self.metrics[self._index].level or false
  if options.by == "function" then
    kind = options.inclusive and "total" or "self"
    if is_level then
      series, places = function_series(self, kind, math.max(MOST_LEVELS // #edges, limit or 0))
    else
      series, places = function_series(self, kind, limit, 1e-300)
    end
  elseif options.by then
    series, places = label_series(self, options.by)
  end
  local moments = is_level and options.peaks and highest_moments(self, edges) or nil
  local cuts = moments and util.joined(util.joined({ from }, moments), { edges[#edges] }) or edges
  local costs, is_estimate = { [0] = { self.total - self._data:untimed(self._index) } }, false
  if #cuts > 2 or #series > 0 then -- or else the whole is known without a pass over the log
    costs, is_estimate = self._data.store:timeline(self._index, cuts, places, #series, kind)
  end
  for i, one in ipairs(series) do
    one.cost = sum(costs[i])
    table.move(costs[i], 1, #edges - 1, 1, one)
    one.peak = is_level and accumulate(one) or nil
  end
  if is_level then
    costs[0][#edges] = nil
    accumulate(costs[0])
    series = util.filter(series, function(one)
      return one.peak ~= 0
    end)
  end
  if kind == "labels" or is_level then
    table.sort(series, function(a, b)
      local x, y = a.peak or a.cost, b.peak or b.cost
      return x > y or x == y and text.precedes(a.name, b.name)
    end)
  end
  return {
    edges = edges,
    moments = moments,
    all = costs[0],
    series = table.move(series, 1, math.min(#series, limit or #series), 1, {}),
    estimated = is_estimate or self.self_estimated,
    is_level = is_level,
    untimed = self._data:untimed(self._index),
  }
end

---The same profile; but if its metric has no time, as a heap's peak has not, in a level that has.
---@return profkit.Profile
function Profile:timed()
  for _, metric in
    ipairs(self.duration and not self.metrics[self._index].level and self.metrics or {})
  do
    if metric.level and self._data:untimed(self._index) == self.total then
      return self:use(metric.name)
    end
  end
  return self
end

---The cost with the label `activity` as `waiting`, and as `ready` for a core.
---@return number waiting
---@return number ready
function Profile:waiting()
  local sums = {}
  for _, set in pairs(self._data:label_sets()) do
    if set.activity then
      local samples = self:columns("samples", { lines = true })
      local activities, costs = samples.labels
        :map(function(labels)
          return labels.activity
        end)
        :group(samples.cost)
      for i, activity in ipairs(activities) do
        sums[activity] = costs[i]
      end
      break
    end
  end
  return sums.waiting or 0, sums.ready or 0
end

---How long the run took and how much of the cost is waiting, as in ", over 2 s, 40% waiting".
---@return string words to follow the total; may be empty
---@return integer duration of the range that `between` has left; 0 without time
---@return number waiting
function Profile:describe_time()
  local range = self._range or { from = 0, to = math.maxinteger }
  local duration = math.max(math.min(range.to, self.duration or 0) - range.from, 0)
  local words = duration > 0 and ", over " .. self:format_time(duration) or ""
  local waiting, ready = self:waiting()
  for _, part in ipairs { { waiting, "waiting" }, { ready, "ready for a core" } } do
    if self.total > 0 and part[1] > 0 and not is_negligible(part[1] / self.total) then
      words = ("%s, %s %s"):format(words, units.percent(part[1], self.total), part[2])
    end
  end
  return words, duration, waiting
end

---Says how much cost a range has to leave out, if any.
---@return string?
function Profile:_untimed_warning()
  local untimed = self._data:untimed(self._index)
  local amount, share = units.format(untimed, self.unit), units.percent(untimed, self.percent_base)
  return untimed ~= 0 and ("%s (%s) has no time, and is in no range"):format(amount, share) or nil
end
