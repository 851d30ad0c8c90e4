--- Linux's perf, for any program. It attaches from outside, because as the program's parent it would
--- end that at the first Ctrl-C. It starts `cat` once it is recording, and stops when `cat` does.

---@type profkit.Profiler
local perf = {
  about = "native code, and anything else",
  measures = { "cpu", "wall" },
  tool = "perf",
  missing = "it is in the package linux-perf (Debian), linux-tools-generic (Ubuntu) or perf",
  refused = "to allow it: sudo sysctl kernel.perf_event_paranoid=1, or for a container --cap-add PERFMON",
  rate = 999, -- not in step with a program's own timers
  files = "^perf%.data$",
}

function perf.serves()
  return true
end

---Copies of the stack need no frame pointers, but profkit unwinds them only on x86-64. Half of the
---most that perf can copy holds frames with large buffers, and its files are half as large.
---@param is_tight boolean whether large copies would overflow perf's buffer
---@return string
local function call_graph(is_tight)
  local own <close> = io.open("/proc/self/exe", "rb")
  local is_x86_64 = own and own:read(20):sub(19) == "\62\0" -- the machine, in an ELF header
  return is_x86_64 and "dwarf," .. (is_tight and 16384 or 32768) or "fp"
end

---@param path string
---@param pattern string
---@return string?
local function find_in(path, pattern)
  local file <close> = io.open(path)
  return file and file:read("a"):match(pattern)
end

---The pages of each core's buffer. The usual 128 hold 16 stacks, so a busy machine would lose many;
---but perf is refused more memory than this user may lock.
---@return integer
local function buffer_pages()
  local cores = (find_in("/sys/devices/system/cpu/online", "(%d+)%s*$") or 0) + 1
  local limit = find_in("/proc/self/limits", "Max locked memory%s+(%w+)") or "0"
  local may_lock = tonumber(find_in("/proc/self/status", "CapEff:%s+(%x+)") or "0", 16) & 1 << 14
    ~= 0
  local pages = 2048
  while
    pages > 128
    and not may_lock
    and (pages + 1) * 4096 * cores > (tonumber(limit) or math.huge)
  do
    pages = pages // 2
  end
  return pages
end

function perf.plan(run)
  local pages = buffer_pages()
  local is_tight = run.measure == "wall" and pages == 128 -- switches come in bursts
  local function attach(pid)
    -- stylua: ignore
    local words = {
      "perf", "record", "-F", math.ceil(run.rate), "--call-graph", call_graph(is_tight),
      "-m", pages, "--buildid-mmap", "-N", "--no-bpf-event",
      "-o", run.directory .. "/perf.data", "-p", pid, "-e", "cpu-clock",
    }
    if run.measure == "wall" then
      words[#words] = "cpu-clock,context-switches/period=1/"
      table.insert(words, "--switch-events")
    end
    table.insert(words, "cat")
    return words
  end
  local as_text = 'cd "$0" && perf script >text && mv text perf.data'
  local after = not run.has_libdw and { "sh", "-c", as_text, run.directory } or nil
  return { attach = attach, echoes = true, after = after }
end

function perf.finish(profile, run)
  if run.measure == "wall" and profile.metric ~= "wall" then
    return profile:with_warning(
      "perf gave no stacks for the waits, so this is CPU time; " .. perf.refused
    )
  end
end

return perf
