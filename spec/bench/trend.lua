--- How often `trend` is right on simulated versions, and how its time and memory grow with their number.

local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local simulated = require "spec.support.simulated_versions"

local TRIALS = 200
local CASES = {
  { "nothing", runs = 3, growth = 0 },
  { "nothing, with 5% noise between versions too", runs = 3, growth = 0, version_noise = 0.05 },
  { "doubles", runs = 3, growth = 1 },
  { "+50%", runs = 3, growth = 0.5 },
  { "doubles slowly", runs = 3, growth = 1, drifts = true },
  { "nothing", runs = 1, growth = 0 },
  { "doubles", runs = 1, growth = 1 },
}

local list = {}
for i, case in ipairs(CASES) do
  case.trials = TRIALS
  local rates = simulated.rates(case)
  list[i] = {
    change = case[1],
    runs = case.runs,
    found = case.growth > 0 and ("%.1f%%"):format(100 * rates.found) or "",
    ["false alarms"] = ("%.1f%%"):format(100 * rates.false_alarm),
  }
end
measure.print(list, { "change", "runs", "found", "false alarms" })

local dir <close> = helper.directory()
local sizes = {}
for i, count in ipairs { 100, 1000 } do
  local paths = {}
  for place = 1, count do
    paths[place] = ("%s/%d-%04d"):format(dir.path, count, place)
    assert(os.execute("mkdir " .. helper.quote(paths[place])))
    for run = 1, 3 do
      local path = ("%s/%d.pb.gz"):format(paths[place], run)
      assert(simulated.run(place > count // 2 and 2 or 1):write(path))
    end
  end
  local list_file = dir:file("versions", table.concat(paths, "\n"))
  local command = helper.command("trend", "--jobs", "1", "--as", "csv", "--files-from", list_file)
  local output, said = helper.shell("/usr/bin/time -f '%U %S %M' " .. command)
  local user, system, kilobytes = said:match "(%S+) (%S+) (%d+)%s*$"
  assert(output:find(paths[count // 2 + 1] .. ",slower", 1, true), "the step was not found")
  sizes[i] = { versions = count, ["CPU seconds"] = user + system, MB = kilobytes * 1024 / 1e6 }
end
print()
measure.print(sizes, { "versions", "CPU seconds", "MB" })
