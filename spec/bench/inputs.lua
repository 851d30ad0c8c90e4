--- The benchmark's inputs: how each is made, and its right total, which never comes from profkit.
--- They are made on first use, and kept in $BENCH_DIR. A perf.data is read with the binaries that it
--- names, so each machine records its own.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"
local synthetic = require "spec.bench.synthetic"

local inputs = {}

local quote = helper.quote
local ROOT = measure.shell("pwd"):match "[^\n]*"
local DIRECTORY = measure.shell 'mkdir -p "$BENCH_DIR" && cd "$BENCH_DIR" && pwd':match "[^\n]*"
local RELEASE = assert(os.getenv "RELEASE", "run this through make bench")

--- Runs a command among the inputs, and gives its output. `$HERE` is this directory.
local function shell(command, ...)
  local preface = ("HERE=%s/spec/bench; cd %s && "):format(quote(ROOT), quote(DIRECTORY))
  return (measure.shell(preface .. inputs.expand(command:format(...))))
end

---@class bench.Total
---@field total number
---@field unit? string
---@field tolerance? number how far it may be from the truth, if the producer rounds it

--- By name, or by a Lua pattern whose captures are passed on. `make` writes the file `name`.
---@type table<string, { make: fun(name: string, ...: string), total?: fun(name: string, ...: string): bench.Total }>
local RECIPES = {}

local function recipe(pattern, make, total)
  RECIPES["^" .. pattern .. "$"] = { make = make, total = total }
end

-- One synthetic program in eight formats. Those in x10/ are ten times as large.
for _, format in ipairs {
  "folded",
  "perf",
  "callgrind",
  "xdebug",
  "pstats",
  "fprof",
  "pb%.gz",
  "cpuprofile",
} do
  recipe("(x?(%d*)/?)(big%." .. format .. ")", function(_, folder, scale, file)
    local command =
      'python3 "$HERE/make-inputs.py" ./%s --scale %d --only %s || { rm -f ./%s%s; false; }'
    shell(command, folder, tonumber(scale) or 1, file, folder, file)
  end, function(_, folder, _, file)
    return cjson.decode(shell("cat %stotals.json", folder))[file]
  end)
end

-- Such as 20MB.massif.
recipe("(%d+)MB%.(%a+)", function(name, size, format)
  local path = DIRECTORY .. "/" .. name
  helper.write(path .. ".total", synthetic(format, path .. ".part", size * 1000000))
  assert(os.rename(path .. ".part", path))
end, function(name)
  return { total = tonumber(shell("cat %s.total", name)) }
end)

-- Such as wide-20000-1.shape, where 1 is the seed.
recipe("(%a+)%-(%d+)%-(%d)%.shape", function(name, shape, size, seed)
  shell('python3 "$HERE/make-shape.py" %s %s %s >part && mv part %s', shape, size, seed, name)
end)

--- The size ends the recording, so that it does not depend on the machine's speed.
local function perf_recipe(pattern, program, cflags, flags)
  recipe(pattern, function(name)
    shell(
      'python3 "$HERE/make-program.py" c >steps.c && cc -O2 -g %s -pthread steps.c -o %s',
      cflags,
      program
    )
    -- perf kills the program at that size, and then counts as failed.
    shell(
      "rm -f part; perf record -q -N -e cpu-clock -m 4096 %s -o part ./%s 600; test -s part && mv part %s",
      flags,
      program,
      name
    )
  end, function(name)
    return {
      total = tonumber(
        shell(
          [[perf script -G -F period -i %s | awk '{ n += $1 } END { printf "%%.0f", n }']],
          name
        )
      ),
    }
  end)
end
perf_recipe("big%.perf%.data", "steps", "-fno-omit-frame-pointer", "-F 20000 -g --max-size 164M")
perf_recipe(
  "big%.dwarf%.data",
  "steps-no-fp",
  "",
  "-F 1000 --call-graph dwarf,8192 --max-size 220M"
)

recipe("big%.jfr", function(name)
  local events = "+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=1ms,"
    .. "+jdk.ObjectAllocationInNewTLAB#enabled=true,+jdk.ObjectAllocationInNewTLAB#stackTrace=true"
  shell 'python3 "$HERE/make-program.py" java >Steps.java && "$TOOLS/jdk/bin/javac" Steps.java'
  local recording = "-XX:StartFlightRecording:filename=part.jfr,maxsize=2g,settings=none," .. events
  shell(
    '"$TOOLS/jdk/bin/java" -XX:TLABSize=16k -XX:-ResizeTLAB %s Steps 1100000 && mv part.jfr %s',
    recording,
    name
  )
end, function(name)
  local summary = shell('"$TOOLS/jdk/bin/jfr" summary %s', name)
  return { total = tonumber(summary:match "jdk%.ExecutionSample +(%d+)") }
end)

local function counted_by_node(name, format)
  return cjson.decode(shell('node "$HERE/total.js" %s %s', format, name))
end

recipe("big%.samply%.json", function(name)
  shell(
    '"$TOOLS/samply/bin/samply" import {big.perf.data} --save-only -o part.json && mv part.json %s',
    name
  )
end, function(name)
  return counted_by_node(name, "firefox")
end)

recipe("big%.profkit", function(name)
  shell("%s {big.perf.data} -o %s", helper.command(), name)
end)

recipe("big%.node%-trace%.json", function(name)
  local flags = "--trace-event-categories node.fs.sync --trace-event-file-pattern part"
  local program = [[for (let i = 0; i < 50000; i++) require("fs").readFileSync("/dev/null")]]
  shell("node %s -e %s && mv part %s", flags, quote(program), name)
end, function(name)
  return counted_by_node(name, "trace")
end)

recipe("million%-spans%.trace%.json", function(name)
  local event = '{"ph":"X","cat":"app","name":"step%d","pid":1,"tid":%d,"ts":%d,"dur":%.3f,'
    .. '"args":{"url":"/item/%d"}}'
  local events, path = {}, DIRECTORY .. "/" .. name
  for i = 0, 999999 do
    events[i + 1] = event:format(i % 100, i % 4, i * 1000, i * 7919 % 999983 / 1000, i)
  end
  helper.write(path .. ".part", "[" .. table.concat(events, ",\n") .. "]")
  assert(os.rename(path .. ".part", path))
end)

recipe("big%.heapsnapshot", function(name)
  local program = [[
    class Order { constructor(i, last) { this.name = "order " + i; this.lines = [{ sku: "s" + i }]; this.last = last } }
    globalThis.orders = new Map();
    for (let i = 0; i < 225000; i++) orders.set(i, new Order(i, i % 50 ? orders.get(i - 1) : null));
    require("v8").writeHeapSnapshot("part")]]
  shell("node -e %s && mv part %s", quote(program), name)
end, function(name)
  local program = [[
    const { snapshot, nodes } = JSON.parse(require("fs").readFileSync(process.argv[1], "utf8"));
    const fields = snapshot.meta.node_fields, size = fields.indexOf("self_size");
    console.log(nodes.reduce((sum, n, i) => (i % fields.length == size ? sum + n : sum), 0))]]
  return { total = tonumber(shell("node -e %s %s", quote(program), name)) }
end)

recipe("big%.heaptrack%.zst", function(name)
  local python = shell("python3 -c 'import sys; print(sys.executable)'"):match "[^\n]*"
  -- Without a display, heaptrack does not open its viewer afterwards.
  shell(
    'env -u DISPLAY PYTHONMALLOC=malloc heaptrack -o part %s "$HERE/allocate.py" && mv part.zst %s',
    quote(python),
    name
  )
end, function(name)
  local report = shell("heaptrack_print -p 0 -a 0 -T 0 %s", name)
  local peak, prefix = report:match "peak heap memory consumption: ([%d.]+)(%a)"
  local factor = ({ B = 1, K = 1e3, M = 1e6, G = 1e9 })[prefix]
  return { total = peak * factor, tolerance = 0.005 * factor }
end)

-- A directory of 1,000 small pprof files.
recipe("fleet", function(name)
  shell "mkdir -p fleet.part"
  for i = 1, 1000 do
    local run = helper.read(("spec/fixtures/pprof/run-%d.pb.gz"):format(i % 3 + 1))
    helper.write(("%s/fleet.part/%d.pb.gz"):format(DIRECTORY, i), run)
  end
  shell("mv fleet.part %s", name)
end)

-- Go builds pprof on first use. It is then run directly, so Go's own start is not counted.
recipe("pprof", function(name)
  shell('cp "$(CGO_ENABLED=0 "$TOOLS/go/bin/go" tool -n pprof)" %s', name)
end)

inputs.RELEASE = ("{release-%s/build/profkit}"):format(RELEASE)
recipe("(release%-(.+))/build/profkit", function(_, folder, commit)
  shell("mkdir -p %s && git -C %s archive %s | tar -xC %s", folder, quote(ROOT), commit, folder)
  shell("MAKEFLAGS= make -j2 -C %s module && MAKEFLAGS= make -C %s", folder, folder)
end)

--- The pattern of the recipe that makes an input, if there is one.
---@param name string
---@return string?
function inputs.recipe_of(name)
  for pattern in pairs(RECIPES) do
    if name:find(pattern) then
      return pattern
    end
  end
end

--- Calls `make` or `total` of an input's recipe.
local function call(step, name)
  local pattern = assert(inputs.recipe_of(name), "no recipe for the input " .. name)
  return RECIPES[pattern][step](name, name:match(pattern))
end

local paths, totals = {}, {}

--- An input's path. It is made if it is missing, and read once to warm the cache.
---@param name string
---@return string
function inputs.path(name)
  if not paths[name] then
    if not pk.system.inspect(DIRECTORY .. "/" .. name) then
      io.stderr:write(("Making %s/%s\n"):format(DIRECTORY, name))
      call("make", name)
    end
    shell("find %s -type f -exec cat '{}' + >/dev/null", name)
    paths[name] = DIRECTORY .. "/" .. name
  end
  return paths[name]
end

--- The total of the metric that `top` shows for an input.
---@param name string
---@return bench.Total
function inputs.total(name)
  totals[name] = totals[name] or call("total", name)
  return totals[name]
end

--- Replaces each `{NAME}` in a command by that input's path.
---@param command string
---@return string
function inputs.expand(command)
  return (command:gsub("{([%w./-]+)}", function(name)
    return quote(inputs.path(name))
  end))
end

return inputs
