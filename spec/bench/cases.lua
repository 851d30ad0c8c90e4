--- The groups of cases, each with its target. To measure something new, add a row to a table here,
--- and a recipe to inputs.lua if it needs a new input. measure.lua describes a case's fields.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local inputs = require "spec.bench.inputs"
local measure = require "spec.bench.measure"

local PROFKIT, RELEASE = helper.command(), inputs.RELEASE

local groups = {}

--- Starts a group, and gives the function that adds a case to it.
---@param group { name: string, about: string, on_request?: boolean }
---@return fun(case: bench.Case)
local function new_group(group)
  table.insert(groups, group)
  return function(case)
    table.insert(group, case)
  end
end

local function top(input, program)
  return ("%s top {%s} --as json"):format(program or PROFKIT, input)
end

-- stylua: ignore
local NANOSECONDS = { ["10ns"] = 10, us = 1e3, microseconds = 1e3, ms = 1e6, s = 1e9 }

--- Raises unless what `top` printed has the right total.
---@param printed string
---@param right bench.Total
local function check_total(printed, right)
  local report = cjson.decode(printed)
  local factor = right.unit and (NANOSECONDS[report.unit] or 1) / (NANOSECONDS[right.unit] or 1)
    or 1
  local total = report.total * factor
  if math.abs(total - right.total) > (right.tolerance or right.total * 1e-12) then
    error(("the total is %.17g, not %.17g"):format(total, right.total), 0)
  end
end

local function has_total_of(input)
  return function(ours)
    check_total(helper.read(ours), inputs.total(input))
  end
end

local function top_of(path)
  return (measure.shell(helper.command("top", path, "--as", "json")))
end

local function same_total(ours, other)
  check_total(ours, cjson.decode(other))
end

-- Loading.

-- stylua: ignore start
local NODE = { "Node's JSON.parse", [[node -e 'JSON.parse(require("fs").readFileSync(process.argv[1], "utf8"))' %s]] }
local PSTATS = { "Python's pstats", [[python3 -c 'import pstats, sys; pstats.Stats(sys.argv[1]).sort_stats("time").print_stats(20)' %s]] }
local PERF = { "perf report --children", "perf report --stdio --children -g none -i %s" }
local LAST = { "the last release", RELEASE .. " top %s --as json" }

--- The input, the peer, and the lead to have. Every load takes less memory than a peer that is not profkit.
local LOADS = {
  { "big.samply.json", NODE, 1 },
  { "big.heaptrack.zst", { "heaptrack_print", "heaptrack_print %s" }, 2 },
  { "big.cpuprofile", NODE, 2 },
  { "big.heapsnapshot", NODE, 0.5 },
  { "big.node-trace.json", NODE, 2 },
  { "big.pstats", PSTATS, 3 },
  { "big.jfr", { "jfr view hot-methods", '"$TOOLS/jdk/bin/jfr" view hot-methods %s' }, 4 },
  { "big.dwarf.data", PERF, 5 },
  { "big.perf.data", PERF, 8 },
  { "big.pb.gz", { "go tool pprof -top", "{pprof} -top %s" }, 12 },
  { "big.folded", LAST, 1 },
  { "big.perf", LAST, 1 },
  { "big.callgrind", LAST, 1 },
  { "big.xdebug", LAST, 1 },
  { "big.fprof", LAST, 1 },
  { "20MB.massif", LAST, 1 },
  { "20MB.heapprofile", LAST, 3 },
  { "20MB.trace", LAST, 3 },
  { "20MB.hermes", LAST, 3 },
  { "20MB.stacks", LAST, 3 },
  { "20MB.sample", LAST, 3 },
}
-- stylua: ignore end

local add_load = new_group {
  name = "load",
  about = "Loading a file and printing its top 20. The lead is the peer's wall time over ours.",
}
local add_release = new_group {
  name = "release",
  about = "The same for formats that have no peer here. The lead is over the last release.",
}
for _, row in ipairs(LOADS) do
  local input, peer, lead = table.unpack(row)
  local add = peer == LAST and add_release or add_load
  add {
    name = input,
    ours = top(input),
    other = peer[2]:format("{" .. input .. "}"),
    against = peer[1],
    lead = lead,
    memory = peer ~= LAST and 1 or nil,
    check = has_total_of(input),
  }
end
add_load {
  name = "1,000 pprof files, merged",
  ours = PROFKIT .. " pprof {fleet}/*.pb.gz",
  other = "{pprof} -proto {fleet}/*.pb.gz",
  against = "go tool pprof -proto",
  lead = 2,
  memory = 1,
  check = function(ours, other)
    same_total(top_of(ours), top_of(other))
  end,
}

local add_saved = new_group {
  name = "saved",
  about = "A .profkit file against big.perf.data, which it was saved from.",
}
add_saved {
  name = "top, and a twentieth of the size",
  ours = top "big.profkit",
  other = top "big.perf.data",
  against = "top of the original",
  lead = 4,
  check = function(ours, other)
    same_total(helper.read(ours), helper.read(other))
    local ratio = #helper.read(inputs.path "big.perf.data")
      / #helper.read(inputs.path "big.profkit")
    assert(ratio >= 20, ("it is only %.1f times smaller"):format(ratio))
  end,
}
add_saved {
  name = "saving",
  ours = PROFKIT .. " profkit {big.perf.data}",
  other = top "big.perf.data",
  against = "top",
  time = 2,
  check = function(ours, other)
    same_total(top_of(ours), helper.read(other))
  end,
}

local add = new_group { name = "startup", about = "`top` of a small file, from start to exit." }
for _, path in ipairs {
  "examples/profiles/shop.pstats",
  "examples/profiles/calc.callgrind",
  "spec/fixtures/pprof/run-1.pb.gz",
  "spec/fixtures/firefox/processed-70.json",
  "spec/fixtures/heaptrack/cache.heaptrack",
  "spec/fixtures/jfr/shop.jfr.gz",
  "spec/fixtures/stacks/shop.bpftrace",
  "spec/fixtures/trace/profile-chunks.json",
} do
  add {
    name = path:match "[^/]*$",
    ours = PROFKIT .. " top --as json " .. path,
    other = LAST[2]:format(path),
    against = LAST[1],
    lead = 1,
    repeats = 7,
    check = function(ours, other)
      same_total(helper.read(ours), helper.read(other))
    end,
  }
end

-- After loading.

--- One program as stacks, as a graph with lines and nine metrics, as a bare graph, and as stacks with lines.
local KINDS = { "big.folded", "big.callgrind", "big.pstats", "big.pb.gz" }
local HAS_LINES = { ["big.callgrind"] = true, ["big.pb.gz"] = true }
local HAS_TIME = { ["big.perf"] = true }

--- `on` limits a command to some inputs. What an `export` writes is read back, and must have the total.
local COMMANDS = {
  { "summary FILE" },
  { "info FILE" },
  { "callers FILE --of Parser" },
  { "callees FILE --of Parser" },
  { "calltree FILE" },
  { "tree FILE" },
  { "lines FILE", on = HAS_LINES },
  { "owners FILE --codeowners spec/bench/owners.txt", on = HAS_LINES },
  { "labels FILE", on = HAS_TIME },
  { "timeline FILE", on = HAS_TIME },
  { "phases FILE", on = HAS_TIME },
  { "dot FILE" },
  { "flame FILE" },
  { "html FILE" },
  { "folded FILE", export = true },
  { "speedscope FILE", export = true },
  { "pprof FILE", export = true },
  { "callgrind FILE", export = true },
  { "diff FILE FILE" },
  { "diff flame FILE FILE" },
  { "diff html FILE FILE" },
  { "check FILE FILE --max-increase 1" },
}

local function is_written(ours)
  local file <close> = assert(io.open(ours))
  assert(file:read(1), "it printed nothing")
end

--- An export may round each stack's cost to a whole number.
local function reads_back_as(input)
  return function(ours)
    local right = inputs.total(input)
    check_total(
      top_of(ours),
      { total = right.total, unit = right.unit, tolerance = right.total * 1e-6 }
    )
  end
end

local function command_line(words, input)
  return PROFKIT .. " " .. words:gsub("FILE", "{" .. input .. "}")
end

add = new_group {
  name = "commands",
  about = "A command may take 4 times `top`'s time or 0.6 s, and 3 times its memory or 100 MB.",
}
for i, input in ipairs { "big.perf", table.unpack(KINDS) } do
  for _, command in ipairs(COMMANDS) do
    if command.on and command.on[input] or not command.on and i > 1 then
      add {
        name = command[1]:match "[%l ]+" .. input,
        ours = command_line(command[1], input),
        other = top(input),
        against = "top",
        time = 4,
        free_seconds = 0.6,
        memory = 3,
        free_megabytes = 100,
        check = command.export and reads_back_as(input) or is_written,
      }
    end
  end
end

add = new_group {
  name = "calls",
  about = "A million spans with distinct arguments may take twice `top`'s time.",
}
add {
  name = "latency",
  ours = command_line("latency FILE --as json --limit 0", "million-spans.trace.json"),
  other = top "million-spans.trace.json",
  against = "top",
  time = 2,
  check = function(ours)
    local count = 0
    for _, row in ipairs(cjson.decode(helper.read(ours)).rows) do
      count = count + row.count
    end
    assert(count == 1000000, "some calls were not counted")
  end,
}

add = new_group {
  name = "scripts",
  about = "A copy of a built-in, run as a script or added by a plugin, against the built-in.",
}
-- stylua: ignore
for _, row in ipairs {
  { "script", "lua/profkit/reports/top.lua", "top", "big.folded", "big.perf", "big.callgrind", "big.pb.gz" },
  { "script", "lua/profkit/reports/summary.lua", "summary", "big.pstats" },
  { "script", "lua/profkit/reports/calltree.lua", "calltree", "big.callgrind" },
  { "script", "lua/profkit/reports/speedscope.lua", "speedscope", "big.folded" },
  { "plugin", "my_top --plugin spec/bench/copies.lua", "top", "big.callgrind" },
  { "plugin", "top --plugin spec/bench/copies.lua --my-hide 77", "top --hide 77", "big.callgrind" },
  { "plugin", "top --plugin spec/bench/copies.lua --parser my_folded", "top --parser folded", "big.folded" },
} do
  local kind, copy, built_in = table.unpack(row)
  for i = 4, #row do
    add {
      name = ("%s as a %s, %s"):format(built_in, kind, row[i]),
      ours = command_line(copy .. " FILE", row[i]),
      other = command_line(built_in .. " FILE", row[i]),
      against = "the built-in",
      time = 1.1,
      memory = 1.1,
      check = function(ours, other)
        assert(helper.read(ours):gsub("my[_-]", "") == helper.read(other), "the outputs differ")
        is_written(ours)
      end,
    }
  end
end

--- Filters and their arguments. SOME selects a part of the functions of every input.
-- stylua: ignore
local FILTERS = {
  "hide SOME", "focus SOME", "ignore SOME", "only SOME", "prune SOME", "from SOME", "match '...;'SOME",
  "group file", "simplify", "fold_recursion", "fold_closures", "places", "strip_prefix src", "scale 2",
}
-- stylua: ignore
local TIMED_FILTERS = { "between 25%..75%", "split thread", "where_label thread~." }

local function at_prompt(filter, input)
  filter = filter:gsub("SOME", "'77 || read'")
  return {
    name = ("%s %s"):format(filter:match "%S+", input),
    ours = ("%s/lua spec/bench/at_prompt.lua {%s} %s"):format(
      helper.quote(helper.build),
      input,
      filter
    ),
    against = "the load",
    time = 1,
  }
end

add = new_group {
  name = "prompt",
  about = "A filter and then `top` on a freshly loaded profile, against that load.",
}
local add_rest = new_group {
  name = "prompt-rest",
  about = "The other pairs of filter and input.",
  on_request = true,
}
local EVERY_FILTER = { ["big.folded"] = true, ["big.callgrind"] = true }
for _, load in ipairs(LOADS) do
  for i, filter in ipairs(FILTERS) do
    local input = load[1]
    local add_to = (i == 1 or EVERY_FILTER[input]) and add or add_rest
    add_to(at_prompt(filter, input))
  end
end
for _, filter in ipairs(TIMED_FILTERS) do
  add(at_prompt(filter, "big.perf"))
end

-- Growth.

local function growth(name, larger, smaller, check)
  return {
    name = name,
    ours = larger,
    other = smaller,
    against = "a tenth",
    time = 12,
    memory = 12,
    check = check,
  }
end

add = new_group {
  name = "shapes",
  about = "Ten times the size of an awkward shape may take 12 times the time and memory.",
}
-- stylua: ignore
for _, row in ipairs { { "wide", 20000 }, { "deep", 1500 }, { "chain", 5000 }, { "cycle", 5000 }, { "processes", 2000 } } do
  for _, command in ipairs {
    "top NEW", "summary NEW", "calltree NEW", "tree NEW", "dot NEW --limit 0", "flame NEW",
    "html NEW --no-call-graph", "callgrind NEW", "diff OLD NEW", "diff html OLD NEW",
    "check OLD NEW --max-increase 1000000",
  } do
    local shape, size = table.unpack(row)
    local function at(scale)
      local input = ("{%s-%d-%%d.shape}"):format(shape, size * scale)
      return PROFKIT .. " " .. command:gsub("%u+", { OLD = input:format(0), NEW = input:format(1) })
    end
    add(growth(command:match "[%l ]+" .. shape, at(10), at(1), is_written))
  end
end

local function heap(objects)
  return ("%s/lua spec/bench/heap.lua %d"):format(helper.quote(helper.build), objects)
end

add =
  new_group { name = "heap", about = "pk.heap(), which must also stay within 120 bytes an object." }
add {
  name = "a million objects",
  ours = heap(1000000),
  against = "a full collection",
  time = 3,
  free_seconds = 1,
}
add(growth("ten million objects", heap(10000000), heap(1000000)))

add = new_group {
  name = "scale",
  about = "The same for the synthetic inputs, which then take 6 GB.",
  on_request = true,
}
for _, load in ipairs(LOADS) do
  local input = load[1]
  local larger = input:find "^20MB" and input:gsub("20", "200") or "x10/" .. input
  if inputs.recipe_of(larger) then
    add(growth("top " .. input, top(larger), top(input), has_total_of(larger)))
  end
end
for _, command in ipairs(COMMANDS) do
  local words, input = command[1], command.on == HAS_TIME and "big.perf" or "big.pb.gz"
  local name = words:match "[%l ]+" .. input
  add(growth(name, command_line(words, "x10/" .. input), command_line(words, input), is_written))
end

return groups
