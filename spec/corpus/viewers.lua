--- build/lua spec/corpus/viewers.lua DIRECTORY...
--- Exports every profile, and checks that the real viewers find the same total and the same self
--- cost for its heaviest name. They are under $TOOLS, where `.ci/need exports` puts them.
package.path = "./?.lua;" .. package.path

local cjson = require "cjson"
local helper = require "spec.support.helper"
local pk = require "profkit"

local TOOLS = helper.quote(os.getenv "TOOLS" or "build/tools")
local GO_UNITS = { bytes = "B", count = "" }
local SPEEDSCOPE_UNITS =
  { nanoseconds = "ns", microseconds = "us", milliseconds = "ms", seconds = "s", bytes = "bytes" }

local function run(command)
  local output, said, status = helper.shell(command)
  return status == 0 and output or error(said, 0)
end

local function heaviest(profile)
  local costs, best = {}, nil
  for _, row in ipairs(profile:functions()) do
    costs[row.name] = (costs[row.name] or 0) + row.self
    local is_plain = not row.name:find "[^ -~]"
      and not row.name:find ";"
      and not row.name:find " %d+$"
    best = is_plain and (not best or costs[row.name] > costs[best]) and row.name or best
  end
  return best, costs[best]
end

--- `found` is what a viewer read: total, unit, and self costs by name.
local function compare(profile, found, is_rounded)
  assert(not found.error, found.error)
  local factor = assert(pk.units.factor(profile.unit, found.unit), "the unit is " .. found.unit)
  local function check(what, got, want)
    local slack = math.abs(want * factor) * 1e-9
      + (is_rounded and profile:has_fractions() and 1 or 0)
    if math.abs(got - want * factor) > slack then
      error(("%s is %s, not %s"):format(what, got, want * factor), 0)
    end
  end
  check("the total", found.total, profile.total)
  local name, cost = heaviest(profile)
  check(name, found.self[name] or 0, cost)
end

--- The unit that an export of whole numbers is in.
local function whole_unit(profile)
  return pk.units.is_time(profile.unit) and profile:has_fractions() and "ns" or profile.unit
end

local function read_with_go(pprof, path, profile)
  local unit = pk.units.is_time(profile.unit) and "ns" or profile.unit
  local options = "-top -nodefraction=0 -nodecount=0 -unit="
    .. (unit == "count" and "minimum" or unit)
  local output = run(("%s %s %s"):format(pprof, options, helper.quote(path)))
  local suffix = GO_UNITS[unit] or unit
  local found = { unit = unit, self = {} }
  found.total = tonumber(output:match("of (%S-)" .. suffix .. " total"))
  for flat, name in output:gmatch "\n *([%d.-]+)%a* +%S+%% +%S+%% +%S+ +%S+%%  ([^\n]*)" do
    found.self[name] = (found.self[name] or 0) + tonumber(flat)
  end
  return found
end

local function read_with_speedscope(paths)
  local words = { "node spec/corpus/speedscope.mjs", TOOLS .. "/node_modules/speedscope" }
  for _, path in ipairs(paths) do
    words[#words + 1] = helper.quote(path)
  end
  local found = {}
  for line in run(table.concat(words, " ")):gmatch "[^\n]+" do
    local result = cjson.decode(line)
    result.unit = SPEEDSCOPE_UNITS[result.unit] or "count"
    found[#found + 1] = result
  end
  return found
end

--- The first event's total, and the sum of its rows, as valgrind's own tool reads them.
local function read_with_annotate(path, profile)
  local output = run("callgrind_annotate --auto=no --threshold=100 " .. helper.quote(path))
  local total, rows = output:match "\n *([%d,]+)[^\n]*PROGRAM TOTALS.-file:function\n%-+(.*)"
  local sum = 0
  for cost in rows:gmatch "\n *([%d,]+) " do
    sum = sum + tonumber((cost:gsub(",", "")))
  end
  local right = profile.total * pk.units.factor(profile.unit, whole_unit(profile))
  assert(sum == tonumber((total:gsub(",", ""))) and math.abs(sum - right) <= 1, sum)
end

local passed, failed = 0, 0
local function attempt(path, viewer, action)
  local succeeded, problem = pcall(action)
  passed, failed = passed + (succeeded and 1 or 0), failed + (succeeded and 0 or 1)
  if not succeeded then
    print(("%s in %s: %s"):format(path, viewer, problem))
  end
end

local function has_fractional_counts(profile)
  return profile:has_fractions() and not pk.units.is_time(profile.unit)
end

do
  local dir <close> = helper.directory()
  -- `go tool -n` builds the tool once and names it, which saves a check of the build on each run.
  local pprof =
    helper.quote(run(("CGO_ENABLED=0 %s/go/bin/go tool -n pprof"):format(TOOLS)):match "[^\n]*")
  local paths, profiles, exports = require "spec.corpus.files"(arg), {}, {}
  for i, path in ipairs(paths) do
    profiles[i] = assert(pk.load(path))
    for _, ending in ipairs { ".pb.gz", ".speedscope.json", ".folded", ".callgrind" } do
      assert(profiles[i]:write(dir:file(i .. ending)))
    end
    exports[2 * i - 1], exports[2 * i] = dir:file(i .. ".speedscope.json"), dir:file(i .. ".folded")
  end
  local imported = read_with_speedscope(exports)
  for i, path in ipairs(paths) do
    local profile = profiles[i]
    attempt(path, "go tool pprof", function()
      compare(profile, read_with_go(pprof, dir:file(i .. ".pb.gz"), profile), true)
    end)
    attempt(path, "callgrind_annotate", function()
      read_with_annotate(dir:file(i .. ".callgrind"), profile)
    end)
    attempt(path, "Graphviz", function()
      assert(profile:report("dot", { format = "svg" }):find "</svg>")
    end)
    attempt(path, "speedscope", function()
      compare(profile, imported[2 * i - 1])
    end)
    if not has_fractional_counts(profile) then -- speedscope skips such lines, whoever wrote them
      attempt(path, "speedscope, folded", function()
        imported[2 * i].unit = whole_unit(profile)
        compare(profile, imported[2 * i], true)
      end)
    end
  end
end
print(("%d of %d exports were read with the same costs"):format(passed, passed + failed))
os.exit(failed == 0, true)
