--- Loading large recordings by perf and the JVM and printing their top 20, against md5sum and the
--- producers' own tools. A perf.data is read with the binaries that it names, so each machine makes
--- its own. Their sizes do not depend on the machine's speed.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"

local DIRECTORY = os.getenv "BENCH_DIR" or "build/bench"
local JFR_EVENTS = "+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=1ms,"
  .. "+jdk.ObjectAllocationInNewTLAB#enabled=true,+jdk.ObjectAllocationInNewTLAB#stackTrace=true"

--- Runs a command among the inputs: whether it succeeded, and what it said.
local function run(format, ...)
  local _, said, status =
    helper.shell(("cd %s && "):format(helper.quote(DIRECTORY)) .. format:format(...))
  return status == 0, said
end

local function write_program(language, name)
  local command = "mkdir -p %s && python3 spec/bench/make-program.py %s >%s"
  local path = DIRECTORY .. "/" .. name
  assert(os.execute(command:format(helper.quote(DIRECTORY), language, helper.quote(path))))
end

--- With --children it gives self costs and totals, as `top` does.
local PERF = { peer = "perf report", command = "perf report --stdio --children -g none -i " }

function PERF.record(input)
  write_program("c", "steps.c")
  assert(run("cc -O2 -g %s -pthread steps.c -o %s", input.cflags, input.program))
  local command = "perf record -q -N -e cpu-clock -m 4096 %s -o %s ./%s 600"
  local _, said = run(command, input.flags, input.name, input.program)
  -- perf ends the program at that size, and then counts as failed.
  assert(pk.system.inspect(DIRECTORY .. "/" .. input.name), said)
end

function PERF.total(report)
  return tonumber(report:match "Event count %(approx%.%): (%d+)")
end

--- `jfr view` needs JDK 21. This one only counts the events.
local JFR = { peer = "jfr summary", command = "jfr summary " }

function JFR.record(input)
  write_program("java", "Steps.java")
  assert(run "javac Steps.java")
  local recording = ("filename=%s,maxsize=2g,settings=none,%s"):format(input.name, JFR_EVENTS)
  local command = "java -XX:TLABSize=16k -XX:-ResizeTLAB -XX:StartFlightRecording:%s Steps 1100000"
  assert(run(command, recording))
end

function JFR.total(summary)
  return tonumber(summary:match "jdk%.ExecutionSample +(%d+)")
end

-- stylua: ignore
local INPUTS = {
  { name = "big.perf.data", producer = PERF, program = "steps", cflags = "-fno-omit-frame-pointer",
    flags = "-F 20000 -g --max-size 160M", target = 5, megabytes = 130 },
  { name = "big.dwarf.data", producer = PERF, program = "steps-no-fp", cflags = "",
    flags = "-F 1000 --call-graph dwarf,8192 --max-size 220M", target = 1.15, megabytes = 80 },
  { name = "big.jfr", producer = JFR, target = 7, megabytes = 80 },
}

local list = {}
for _, input in ipairs(INPUTS) do
  local name, producer = input.name, input.producer
  local path = DIRECTORY .. "/" .. name
  if not pk.system.inspect(path) then
    io.stderr:write("Recording ", path, "\n")
    producer.record(input)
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
  ratio, seconds, peak, output =
    measure.against(producer.command .. helper.quote(path), yardstick, 1)
  assert(total == producer.total(output), name .. ": wrong total")
  table.insert(
    list,
    { input = name, tool = producer.peer, seconds = seconds, ratio = ratio, MB = peak }
  )
end
measure.print(list, { "input", "tool", "seconds", "ratio", "target", "MB", "target MB" })
