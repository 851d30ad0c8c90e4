--- py-spy. It attaches from outside, because as the program's parent it would write among its output
--- and lose its exit status.

---@type profkit.Profiler
return {
  about = "Python, by samples",
  measures = { "cpu", "wall" },
  tool = "py-spy",
  missing = "for stacks and lines at less cost: pip install py-spy",
  refused = "it needs a Python that runs for a while, and leave to trace it "
    .. "(kernel.yama.ptrace_scope at most 1); --with cprofile needs neither",
  rate = 199,
  serves = function(program)
    return program.name:find "^python[%d.]*$" or (program.interpreter or ""):find "^python"
  end,
  plan = function(run)
    local yama <close> = io.open "/proc/sys/kernel/yama/ptrace_scope"
    if yama and yama:read "n" > 1 and os.getenv "USER" ~= "root" then
      return nil, "py-spy may not trace; to allow it: sudo sysctl kernel.yama.ptrace_scope=1"
    end
    -- If it paused the program for each sample, a busy machine would stretch that many times over.
    local function attach(pid)
      -- stylua: ignore
      return {
        "py-spy", "record", "--rate", math.ceil(run.rate), "--subprocesses", "--full-filenames",
        "--nonblocking", "--format", "speedscope",
        "-o", run.directory .. "/samples.json", "--pid", pid,
        run.measure == "wall" and "--idle" or nil,
      }
    end
    return { attach = attach }
  end,
  finish = function(profile)
    -- Each stack starts with its process's id and command line, which differ from run to run.
    return profile:rewrite {
      rename = function(fn)
        return fn.name:find "^process %d+:" and "(process)" or nil
      end,
    }
  end,
}
