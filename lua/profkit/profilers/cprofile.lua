--- Python's own cProfile. `python -m cProfile` loses the exit status and follows no child, so it is
--- started by a module that every Python imports first. That steps aside for any other of its name.

local START = [[
import atexit, cProfile, os, sys

here = os.path.dirname(__file__)
sys.path[:] = [path for path in sys.path if path != here]
sys.modules.pop("profile", None)
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this

def save():
    if os.path.isdir(here):
        profiler.dump_stats(os.path.join(here, "%d.pstats" % os.getpid()))

profiler = cProfile.Profile()
atexit.register(save)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=profiler.clear)
profiler.enable()
]]

---@type profkit.Profiler
return {
  about = "Python's calls and their elapsed time, at some cost to each",
  measures = { "cpu", "wall", "trace" },
  refused = "Python must end by itself or by Ctrl-C, and be run without -E, -I or -S",
  files = "%.pstats$",
  serves = function(program)
    return program.name:find "^python[%d.]*$" or (program.interpreter or ""):find "^python"
  end,
  plan = function(run)
    local others = (os.getenv "PYTHONPATH" or ""):match ".+"
    return {
      write = { ["sitecustomize.py"] = START },
      environment = { PYTHONPATH = others and run.directory .. ":" .. others or run.directory },
    }
  end,
}
