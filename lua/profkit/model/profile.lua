--- The Profile class: an immutable view of a store in the core, with one current metric.
--- The other files of model/ add its methods; the registered filters and reports are methods too.

local Data = require "profkit.model.data"
local addresses = require "profkit.model.addresses"
local inlined = require "profkit.model.inlined"
local is_negligible = require "profkit.base.is_negligible"
local notes = require "profkit.model.notes"
local options = require "profkit.base.options"
local registries = require "profkit.base.registry"
local selector = require "profkit.base.selector"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@alias profkit.Shape "stacks"|"graph"|"flat"

---@class profkit.Cut
---@field message string the warning that says so
---@field is_certain boolean false where the file could also be whole

---@alias profkit.Snapshot { heap: string, source?: string }

---@class profkit.Profile
---@field format string the parser's name, or "built"
---@field source? string the file's name
---@field sources string[] every file that went into it
---@field shape profkit.Shape
---@field metrics profkit.Metric[]
---@field metric string
---@field unit string
---@field total number the sum of self costs
---@field unfiltered_total number
---@field percent_base number what percentages are of: the total, or the base that was subtracted from it
---@field duration? integer ns from the first sample in the file to the last, if they have times
---@field time_unit? string what its times count, such as "instructions", if they are not ns
---@field _duration? integer what its parser said, if the times were skipped
---@field _lacks_time? boolean it was loaded without
---@field _range? { from: integer, to: integer } what `between` has left of that
---@field counted boolean its stacks have call counts
---@field estimated boolean its stacks were apportioned from a graph, so totals are estimates
---@field self_estimated boolean a filter chose among such stacks, so self costs are estimates too
---@field command? string what was run, where that is known
---@field recorded? integer and when, in seconds since 1970
---@field has_spans boolean single calls, whether or not they were loaded
---@field cut? profkit.Cut its file stops short, or one of its files does
---@field warnings string[]
---@field filters string[] those applied, such as "focus lex"
---@field matches string[] what their selectors picked, such as "lex: 14 functions"
---@field _snapshots? profkit.Snapshot[] the heaps that its costs are a snapshot of
---@field _rootless? number[] by metric: the cost of stacks with no root, before a filter renamed or dropped them
---@field _addresses? profkit.Addresses
---@field _inlined? table<string, true> by `inlined.key`
---@field _data profkit.Data
---@field _index integer of the current metric
---@field _unfiltered? number[] by metric, once a filter has been applied
---@field _warn? fun(message: string) hears of what a report does not look at
local Profile = {}

local class = { __name = "profkit.Profile" }

---A profile is an empty table, so that every assignment to it can be refused. These are its fields.
---@type table<profkit.Profile, table>
local fields_of = setmetatable({}, { __mode = "k" })

-- stylua: ignore
local FIELDS = util.set {
  "format", "source", "sources", "shape", "metrics", "metric", "unit", "total", "unfiltered_total",
  "counted", "estimated", "self_estimated", "warnings", "filters", "matches", "percent_base", "duration",
  "cut", "command", "recorded", "has_spans", "time_unit",
}

---Private fields that may be nil. Reading one must not load the modules that add the rarer methods.
local OPTIONAL_FIELDS = util.set {
  "_addresses",
  "_duration",
  "_inlined",
  "_lacks_time",
  "_range",
  "_rootless",
  "_snapshots",
  "_unfiltered",
  "_warn",
}

---@param fields table
---@return profkit.Profile
local function instance(fields)
  local metric = fields.metrics[fields._index]
  fields.metric, fields.unit = metric.name, metric.unit
  fields._data = fields._data:of_metric(fields._index)
  fields.total = fields._data:total(fields._index)
  fields.duration = fields._data.store:duration() or fields._duration
  fields.has_spans = fields._data.store:span_counts()
  fields.percent_base = fields._data:subtracted_base(fields._index) or fields.total
  fields.unfiltered_total = fields._unfiltered and fields._unfiltered[fields._index] or fields.total
  -- Fractions that are added in another order are not cost that a filter dropped.
  local gap = fields.unfiltered_total - fields.total
  if math.type(gap) == "float" and math.abs(gap) <= math.abs(fields.total * 1e-12) then
    fields.unfiltered_total = fields.total
  end
  local profile = setmetatable({}, class)
  fields_of[profile] = fields
  return profile
end

---@param metrics profkit.Metric[]
---@return string
local function names_of(metrics)
  local names = util.map(metrics, function(metric)
    return text.printable(metric.name)
  end)
  return table.concat(names, ", ")
end

---The place of a metric in `metrics`, and in a list of costs.
---@param name string
---@return integer
function Profile:metric_index(name)
  for index, metric in ipairs(fields_of[self].metrics) do
    if metric.name == name then
      return index
    end
  end
  error(("no metric %s; there is: %s"):format(text.quote(name), names_of(self.metrics)), 0)
end

---The name of the metric that a user means by a name, or by a part that only one name has.
---@param part string
---@return string
function Profile:_metric_named(part)
  local found = {}
  for _, metric in ipairs(fields_of[self].metrics) do
    if metric.name == part then
      return part
    elseif type(part) == "string" and metric.name:lower():find(part:lower(), 1, true) then
      table.insert(found, metric)
    end
  end
  if found[2] then
    util.raise("no metric %s; it could be: %s", text.quote(part), names_of(found))
  end
  return (found[1] or self.metrics[self:metric_index(part)]).name
end

---The same profile with another current metric.
---@param name string or a part of it that no other name has
---@return profkit.Profile
function Profile:use(name)
  local index = self:metric_index(self:_metric_named(name))
  return index == self._index and self or self:_with { _index = index }
end

---The same profile with every metric in one store, for what reads several at once.
---@return profkit.Profile
function Profile:_with_all_metrics()
  return self._data:is_for_one_metric() and self:_with { _data = self._data:of_all_metrics() }
    or self
end

---The same profile with one more warning, for a filter that has something to say.
---@param message string
---@param share number? how much of the profile it is about, from 0 to 1; about 0.0% is no warning
---@return profkit.Profile
function Profile:with_warning(message, share)
  if is_negligible(share) or util.set(self.warnings)[message] then
    return self
  end
  return self:_with { warnings = util.joined(self.warnings, { message }) }
end

---As `builder:cut`, for a profile that is finished.
---@param message string
---@param doubt "maybe"?
---@return profkit.Profile
function Profile:_with_cut(message, doubt)
  local is_known = self.cut and (doubt or self.cut.is_certain)
  local cut = is_known and self.cut or { message = message, is_certain = not doubt }
  return self:with_warning(message):_with { cut = cut }
end

---Lines for an export to keep as comments, and for its parser to give to `builder:note`.
---@return string[]
function Profile:notes()
  return notes.of(self)
end

---Where a function is, if it is only an address; false if merged profiles disagree on that.
---@param fn { name: string, module?: string }
---@return profkit.Address|false|nil
function Profile:address_of(fn)
  return self._addresses and self._addresses[addresses.key(fn)]
end

---Whether the profile says that a function was inlined, into one caller at least.
---@param fn { name: string, line?: integer }
---@return boolean
function Profile:is_inlined(fn)
  return self._inlined and self._inlined[inlined.key(fn)] or false
end

---The same profile with other fields.
---@param fields table
---@return profkit.Profile
function Profile:_with(fields)
  return instance(util.merged(fields_of[self], fields))
end

---@param value any
---@return boolean
local function is_profile(value)
  return getmetatable(value) == class
end

---@param name string
---@param filter profkit.Filter
---@return fun(profile: profkit.Profile, argument: any, given: table?): profkit.Profile
local function as_method(name, filter)
  return function(profile, argument, given)
    if not is_profile(profile) then
      util.raise("call %s as a method: p:%s(...)", name, name)
    elseif not filter.argument then
      argument, given = nil, argument
    elseif argument == nil then
      util.raise("%s needs an argument: %s", name, filter.argument)
    end
    local result, problem =
      filter.apply(profile, argument, options.resolve(name, filter.options, given))
    if not (result and is_profile(result)) then
      error(("%s: %s"):format(name, problem or "the filter did not return a profile"), 0)
    end
    local applied = argument == nil and name or name .. " " .. selector.describe(argument)
    local fields = { filters = util.joined(profile.filters, { applied }) }
    if result.format == "built" then
      fields.format, fields.source, fields.sources = profile.format, profile.source, profile.sources
      fields.cut, fields._snapshots = profile.cut, profile._snapshots
    end
    return result:_with(fields)
  end
end

---@param name string
---@return function
local function report_as_method(name)
  return function(profile, ...)
    if not is_profile(profile) then
      util.raise("call %s as a method: p:%s(...)", name, name)
    end
    return profile:_run_report(name, ...)
  end
end

local methods = util.guarded(Profile, class, "p")

---Lists are given out as copies: other profiles share the originals.
---@param value any
---@return any
local function copy(value)
  if type(value) ~= "table" then
    return value
  end
  local result = {}
  for key, item in pairs(value) do
    result[key] = copy(item)
  end
  return result
end

function class.__index(profile, name)
  local value = fields_of[profile][name]
  if FIELDS[name] then
    return copy(value)
  elseif value ~= nil or OPTIONAL_FIELDS[name] then
    return value
  elseif methods[name] then
    return methods[name]
  end
  local filter = registries.filters[name]
  if filter then
    return as_method(name, filter)
  elseif registries.reports[name] then
    return report_as_method(name)
  end
  for _, kind in ipairs { "filters", "reports" } do
    if registries.problems[kind][name] then
      registries.get(kind, name) -- raises why the extension is broken
    end
  end
end

function class.__pairs(profile)
  local fields = {}
  for name in pairs(FIELDS) do
    fields[name] = profile[name]
  end
  return next, fields
end

function class.__newindex(_, name)
  util.raise("a profile cannot be changed (setting %s)", text.quote(name))
end

function class.__tostring(profile)
  return tostring(profile:top(10))
end

return {
  is_profile = is_profile,
  methods = Profile,

  ---Whether profiles have a field or a method of this name.
  ---@param name string
  ---@return boolean
  has = function(name)
    return FIELDS[name] or Profile[name] ~= nil
  end,

  ---@param store profkit.core.Store
  ---@param fields table
  ---@return profkit.Profile
  new = function(store, fields)
    local fresh = { format = "built", sources = {}, filters = {}, matches = {}, _index = 1 }
    return instance(util.merged(fresh, fields, { _data = Data.new(store, fields) }))
  end,
}
