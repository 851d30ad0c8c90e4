--- profkit: reads what profilers write into one model, and answers questions about it.
--- This is the whole public interface; docs/reference.md and plugins.md describe it.

local Builder = require "profkit.model.builder"
local Rows = require "profkit.output.rows"
local columns = require "profkit.base.column"
local load = require "profkit.read.load"
local registries = require "profkit.registries"

-- These add methods to builders, profiles and rows.
require "profkit.model.bulk"
require "profkit.model.functions"
require "profkit.model.replace_text"
require "profkit.model.reports"
require "profkit.output.render"

---Compiling Lua is most of the time of a short run, so the modules that add the other methods are
---loaded in turn when a method is missed.
---@param methods table those of a class
---@param modules string[] the commonest first
local function add_on_demand(methods, modules)
  local function load_until(_, name)
    while modules[1] and rawget(methods, name) == nil do
      require(modules[1])
      table.remove(modules, 1)
    end
    return rawget(methods, name)
  end
  setmetatable(methods, {
    __index = load_until,
    __pairs = function()
      load_until(methods, nil)
      return next, methods
    end,
  })
end

add_on_demand(Rows.methods, { "profkit.output.queries" })
add_on_demand(require("profkit.model.profile").methods, {
  "profkit.model.time",
  "profkit.model.columns",
  "profkit.model.outline",
  "profkit.model.stacks",
  "profkit.model.rewrite",
  "profkit.model.estimated_stacks",
  "profkit.model.graph_views",
  "profkit.model.export",
  "profkit.model.trim",
  "profkit.read.replacing",
  "profkit.cli.browse.method",
})

---@class profkit
---@field merge fun(items: any, options: profkit.LoadOptions?): profkit.Profile?, string?
---@field names profkit.Names
---@field sources fun(directory: string?, maps: string[]?): profkit.Sources
local pk = {
  version = "1.0.0",
  limits = require "profkit.base.limits",

  load = load.file,
  parse = load.text,
  open = load.open,
  builder = Builder.new,
  column = columns.new,
  ---A column of the numbers from 1 to a count.
  range = columns.range,
  rows = Rows.new,
  identity = require "profkit.base.identity",
  selector = require("profkit.base.selector").compile,

  ---Names the addresses in programs and libraries.
  ---@param options profkit.SymbolOptions?
  ---@return profkit.Symbolizer
  symbolizer = function(options)
    return require("profkit.read.symbolizer").new(options)
  end,

  parsers = registries.parsers,
  filters = registries.filters,
  reports = registries.reports,
  profilers = registries.profilers,

  ---A list of `count` copies of a value, made in one step.
  list = require("profkit.core").list,
  ---Remembers an integer for each distinct part of a text.
  memo = require("profkit.core").memo,
  json = {
    encode = require("profkit.base.json").encode,
    ---The paths that occur in the JSON at the start of a file, such as `nodes[].id`: for `detect`.
    ---@param head string
    ---@return table<string, string|true>
    paths = function(head)
      return require("profkit.read.scanners.json.head").paths(head)
    end,
  },
  ---Encodes protobuf fields, each given as its number and its value: an integer, a string, nil
  ---for none, or a list of integers to pack, in which strings stand for themselves.
  protobuf = require("profkit.core").pack_fields,
  text = require "profkit.base.text",
  units = require "profkit.base.units",
  system = require "profkit.base.system",
}

---Compares two profiles, or two lists of runs. The option `normalize` compares shares.
---@param base profkit.Profile|profkit.Profile[]
---@param new profkit.Profile|profkit.Profile[]
---@param options { normalize?: boolean, metric?: string }?
---@return profkit.Diff? diff
---@return string? message
function pk.diff(base, new, options)
  return require "profkit.compare.diff"(base, new, options)
end

---Whether `new` is within `max_increase` percent of `base`, and within its `budgets`; and why not.
---@param options table
---@return boolean passed
---@return string[] reasons
---@return profkit.Diff? diff
---@return profkit.Verdict outcome
function pk.check(options)
  return require "profkit.compare.check"(options)
end

---Runs that are kept apart, and loaded one at a time.
---@param items profkit.Profile|string|(profkit.Profile|string)[] profiles, files and directories
---@param options profkit.LoadOptions?
---@return profkit.Runs
function pk.runs(items, options)
  return require("profkit.read.run_list").new(items, options)
end

---The steps and drifts in cost over some versions, oldest first. Each is what `pk.runs` takes.
---@param versions table
---@param options profkit.TrendOptions?
---@return profkit.Rows? rows
---@return string? message
function pk.trend(versions, options)
  return require("profkit.compare.trend").rows(versions, options)
end

---Records one call of `fn`. If that raises, the recording stops and the error is raised again.
---@param fn function
---@param options profkit.RecordOptions?
---@param ... any the arguments of `fn`
---@return profkit.Profile profile
---@return any ... what `fn` returns
function pk.record(fn, options, ...)
  return require("profkit.record.recorder").record(fn, options, ...)
end

---A recorder to start and stop at will. It also stops when its `<close>` variable goes out of scope.
---@param options profkit.RecordOptions?
---@return profkit.Recorder
function pk.recorder(options)
  return require("profkit.record.recorder").new(options)
end

---The text of the sampler for other Luas, as `profkit agent` prints it.
---@return string
function pk.agent()
  return require "profkit.record.agent_source"()
end

---What holds the memory of this Lua state: a profile whose stacks are paths of references.
---@return profkit.Profile
function pk.heap()
  return require("profkit.record.heap").snapshot()
end

---Explains a function, method, object or format; with no topic, lists them all.
---@param topic any its name, or the value itself
---@return string
function pk.help(topic)
  return require("profkit.help").explain(pk, topic)
end

---The parts that are loaded when first used.
local MODULES =
  { merge = "profkit.read.merge", names = "profkit.base.names", sources = "profkit.read.sources" }

return setmetatable(pk, {
  __index = function(_, name)
    return MODULES[name] and (require(MODULES[name]))
  end,
  __pairs = function()
    for name, module in pairs(MODULES) do
      pk[name] = pk[name] or require(module)
    end
    return next, pk
  end,
})
