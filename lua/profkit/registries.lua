--- The built-in parsers, filters, reports and profilers, and the names that a user's own may not take.

local Profile = require "profkit.model.profile"
---@class profkit.Registries
local registries = require "profkit.base.registry"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

-- One name to a line. Parsers and profilers are tried in this order.
local BUILT_IN = {
  parsers = {
    "profkit",
    "perf_data",
    "gperftools",
    "jemalloc",
    "agent",
    "jfr",
    "pprof",
    "pstats",
    "callgrind",
    "oprofile",
    "fprof",
    "gprof",
    "heaptrack",
    "massif",
    "sample",
    "stacks",
    "perf",
    "firefox",
    "cpuprofile",
    "heapprofile",
    "heapsnapshot",
    "speedscope",
    "trace",
    "folded",
  },
  filters = {
    "focus",
    "ignore",
    "match",
    "hide",
    "only",
    "prune",
    "from",
    "group",
    "simplify",
    "fold_recursion",
    "fold_closures",
    "between",
    "where_label",
    "split",
    "scale",
    "places",
    "symbolize",
    "locate",
    "strip_prefix",
  },
  profilers = {
    "nvim",
    "py_spy",
    "cprofile",
    "node",
    "jfr",
    "perf",
    "callgrind",
    "heaptrack",
  },
  reports = {
    "top",
    "summary",
    "callers",
    "callees",
    "calltree",
    "tree",
    "lines",
    "instructions",
    "labels",
    "timeline",
    "phases",
    "latency",
    "slowest",
    "jit",
    "owners",
    "dot",
    "html",
    "flame",
    "callgrind",
    "info",
    "profkit",
    "pprof",
    "folded",
    "speedscope",
  },
}

---For each kind, the kinds whose flags can be on the same command line. A command runs only one
---report, so two reports may use the same flag.
local SHARES_FLAGS =
  { parsers = {}, profilers = {}, filters = { "filters", "reports" }, reports = { "filters" } }
local COMMANDS = util.set { "record", "repl", "diff", "check", "trend", "help" }
-- stylua: ignore
local FLAGS = util.set {
  "parser", "metric", "as", "output", "plugin", "help", "version", "files_from", "open",
  "base", "new", "normalize", "budget", "max_increase", "inconclusive",
}

---Refuses an entry whose name, or one of whose options, is already a flag, a command or a method.
---@param kind string
---@param name string
---@param entry table
local function check_clashes(kind, name, entry)
  local function refuse(word, owner)
    util.raise("%s.%s: the name %s is taken by %s", kind, name, text.quote(word), owner)
  end
  if kind == "reports" and COMMANDS[name] then
    refuse(name, "a command")
  elseif
    kind == "filters" and (FLAGS[name] or name == "limit" or name == "sort" or Profile.has(name))
  then
    refuse(name, "a field, a method or a flag")
  end
  local flags = util.sorted_keys(kind ~= "parsers" and entry.options or {})
  for _, flag in ipairs(flags) do
    if
      FLAGS[flag]
      or (flag ~= name and registries.filters[flag])
      or (kind == "filters" and flag == name)
    then
      refuse(flag, "a flag")
    end
  end
  if kind == "filters" then
    table.insert(flags, name)
  end
  for _, other_kind in ipairs(SHARES_FLAGS[kind]) do
    for other, known in pairs(registries[other_kind]) do
      local is_itself = other_kind == kind and other == name
      for _, flag in ipairs(flags) do
        if not is_itself and known.options and known.options[flag] ~= nil then
          refuse(flag, "an option of " .. other)
        end
      end
    end
  end
end

for kind, names in pairs(BUILT_IN) do
  registries.define(kind, names, check_clashes)
end

return registries
