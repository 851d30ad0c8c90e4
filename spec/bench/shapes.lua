--- How time and memory grow on profiles of awkward shapes: each command at one size, and at ten
--- times that. The target is at most 12 times of each. JOB=WORDS picks rows.

local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"

local SIZES = { wide = 20000, deep = 1500, chain = 5000, cycle = 5000, processes = 2000 }
local SHAPES = { "wide", "deep", "chain", "cycle", "processes" }
local COMMANDS = {
  "top NEW",
  "summary NEW",
  "calltree NEW",
  "tree NEW",
  "dot NEW --limit 0",
  "flame NEW",
  "html NEW --no-call-graph",
  "callgrind NEW",
  "diff OLD NEW",
  "diff OLD NEW -o PAGE",
  "check OLD NEW --max-increase 1",
}

local dir <close> = helper.directory()

local function input(shape, size, seed)
  local path = dir:file(("%s-%d-%d"):format(shape, size, seed))
  local maker = "test -e %s || python3 spec/bench/make-shape.py %s %d %d >%s"
  assert(os.execute(maker:format(path, shape, size, seed, path)))
  return path
end

--- The least of two runs, in seconds, and the peak memory.
local function run(command, shape, size)
  local paths =
    { OLD = input(shape, size, 0), NEW = input(shape, size, 1), PAGE = dir:file "d.html" }
  local line = ("%s %s >/dev/null"):format(helper.command(), (command:gsub("%u+", paths)))
  local seconds, megabytes = measure.run(line, 1)
  return math.min(seconds, (measure.run(line, 1))), megabytes
end

local list = {}
for _, shape in ipairs(SHAPES) do
  for _, command in ipairs(COMMANDS) do
    if (shape .. " " .. command):find(os.getenv "JOB" or "", 1, true) then
      local small_seconds, small_megabytes = run(command, shape, SIZES[shape])
      local seconds, megabytes = run(command, shape, 10 * SIZES[shape])
      list[#list + 1] = {
        shape = shape,
        command = command,
        seconds = seconds,
        MB = megabytes,
        time = seconds / small_seconds,
        memory = megabytes / small_megabytes,
      }
    end
  end
end
measure.print(list, { "shape", "command", "seconds", "MB", "time", "memory" })
