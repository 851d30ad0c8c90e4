--- V8's samplers, those of `node --cpu-prof` and `--heap-prof`. Those flags follow no child process
--- and write nothing after Ctrl-C, so node/preload.cjs starts the samplers instead. It also takes
--- the heap snapshot.

local pk = require "profkit"

local _, path = ...

---@type profkit.Profiler
return {
  about = "JavaScript in Node",
  measures = { "cpu", "wall", "alloc", "heap" },
  refused = "Node must end by itself, or by SIGINT, SIGTERM or SIGHUP",
  rate = 1000,
  interval = 16384,
  serves = function(program)
    return program.name:find "^nodej?s?$" or (program.interpreter or ""):find "^nodej?s?$"
  end,
  plan = function(run)
    local _, _, preload = pk.system.inspect((path:gsub("%.lua$", "/preload.cjs")))
    local option = ('--require "%s" '):format((assert(preload):gsub('["\\]', "\\%0")))
    local is_timed = run.measure == "cpu" or run.measure == "wall"
    return {
      environment = {
        NODE_OPTIONS = option .. (os.getenv "NODE_OPTIONS" or ""),
        PROFKIT_NODE_DIRECTORY = run.directory,
        PROFKIT_NODE_BYTES = run.measure == "alloc" and run.interval or nil,
        PROFKIT_NODE_MICROSECONDS = is_timed and math.ceil(1e6 / run.rate) or nil,
      },
    }
  end,
  finish = function(profile, run)
    local has_idled = profile:functions():where("=(idle)")[1]
    return run.measure == "cpu" and has_idled and profile:ignore "=(idle)" or nil
  end,
}
