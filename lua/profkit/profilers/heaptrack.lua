--- heaptrack. Its own script writes among the program's output and may open a window, so this takes
--- the same two steps without it: it preloads the library, and then has the addresses named.

local pk = require "profkit"

local SHELLS = " sh ash bash csh dash fish ksh mksh rbash tcsh yash zsh "

---@type profkit.Profiler
local heaptrack = {
  about = "the allocations of native code",
  measures = { "alloc" },
  tool = "heaptrack",
  missing = "it is in the package heaptrack",
  refused = "it cannot enter a program that is linked statically",
  files = "^heaptrack",
}

function heaptrack.serves()
  return true
end

function heaptrack.plan(run)
  local name = (run.program.interpreter or run.command[1]):match "%w*$"
  local is_shell = SHELLS:find(" " .. name .. " ", 1, true)
  if is_shell and run.program.interpreter then
    local message =
      "%s is a shell script (%s), and heaptrack would see only the shell; name the program that it starts"
    return nil, message:format(run.command[1], run.program.path)
  elseif is_shell then
    return nil, "heaptrack would see only the shell; name the program itself, and its arguments"
  end
  local _, _, path = pk.system.inspect(run.tool)
  local file <close> = assert(io.open(assert(path)))
  local script, home = file:read "a", assert(path):match "^.*/"
  local libraries, programs = script:match 'LIB_REL_PATH="(.-)".-LIBEXEC_REL_PATH="(.-)"'
  if not libraries then
    return nil, path .. " does not say where heaptrack's library is"
  end
  local library, others = home .. libraries .. "/libheaptrack_preload.so", os.getenv "LD_PRELOAD"
  return {
    environment = {
      LD_PRELOAD = others and library .. ":" .. others or library,
      DUMP_HEAPTRACK_OUTPUT = run.directory .. "/raw",
    },
    after = {
      "sh",
      "-c",
      'cd "$1" && if [ -s raw ]; then "$0" <raw >heaptrack; fi',
      home .. programs .. "/heaptrack_interpret",
      run.directory,
    },
  }
end

return heaptrack
