--- Loading large recordings by perf and printing their top 20, against md5sum and perf report.
--- A recording is read with the binaries that it names, so each machine makes its own.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"

local DIRECTORY = os.getenv "BENCH_DIR" or "build/bench"
local REPORT = "perf report --stdio --no-children -g none -i "

-- stylua: ignore
local INPUTS = {
  { "big.perf.data", program = "steps", cflags = "-fno-omit-frame-pointer",
    flags = "-F 20000 -g --max-size 160M", target = 5, megabytes = 130 },
  { "big.dwarf.data", program = "steps-no-fp", cflags = "",
    flags = "-F 1000 --call-graph dwarf,8192 --max-size 220M", target = 1.15, megabytes = 80 },
}

local function record(input, path)
  io.stderr:write("Recording ", path, "\n")
  local program = helper.quote(DIRECTORY .. "/" .. input.program)
  local compile =
    "mkdir -p %s && python3 spec/bench/make-program.py >%s.c && cc -O2 -g %s -pthread %s.c -o %s"
  assert(
    os.execute(compile:format(helper.quote(DIRECTORY), program, input.cflags, program, program))
  )
  local command = "perf record -q -N -e cpu-clock -m 4096 %s -o %s %s 600"
  local _, said = helper.shell(command:format(input.flags, helper.quote(path), program))
  assert(pk.system.inspect(path), said) -- perf ends the program at that size, and then counts as failed
end

local list = {}
for _, input in ipairs(INPUTS) do
  local name = input[1]
  local path = DIRECTORY .. "/" .. name
  if not pk.system.inspect(path) then
    record(input, path)
  end
  local yardstick = "md5sum " .. helper.quote(path)
  local ratio, seconds, peak, output =
    measure.against(helper.command("top", path, "--as", "json"), yardstick)
  table.insert(list, {
    input = name,
    tool = "profkit",
    seconds = seconds,
    ratio = ratio,
    target = input.target,
    MB = peak,
    ["target MB"] = input.megabytes,
  })
  local total = cjson.decode(output).total
  ratio, seconds, peak, output = measure.against(REPORT .. helper.quote(path), yardstick, 1)
  assert(total == tonumber(output:match "Event count %(approx%.%): (%d+)"), name .. ": wrong total")
  table.insert(
    list,
    { input = name, tool = "perf report", seconds = seconds, ratio = ratio, MB = peak }
  )
end
measure.print(list, { "input", "tool", "seconds", "ratio", "target", "MB", "target MB" })
