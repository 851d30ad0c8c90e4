--- The built-in parsers, filters, reports and profilers.

---@class profkit.Registries
local registries = require "profkit.base.registry"

-- One name to a line. Parsers and profilers are tried in this order.
local BUILT_IN = {
  parsers = {
    "profkit",
    "perf_data",
    "jfr",
    "pprof",
    "gperftools",
    "jemalloc",
    "agent",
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

for kind, names in pairs(BUILT_IN) do
  registries.define(kind, names, function(...)
    require("profkit.registries.user_entries").check(kind, ...)
  end)
end

return registries
