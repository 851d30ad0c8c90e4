--- Merging many small pprof files into one, against `go tool pprof -proto` if Go is installed.
--- Memory must not grow with their number. PEERS=no leaves Go out.

local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"

local RUNS = {
  "spec/fixtures/pprof/run-1.pb.gz",
  "spec/fixtures/pprof/run-2.pb.gz",
  "spec/fixtures/pprof/run-3.pb.gz",
}
local FLEET = 1000

local dir <close> = helper.directory()
local output, runs = dir:file "merged.pb.gz", {}
for i, path in ipairs(RUNS) do
  runs[i] = { content = helper.read(path), total = assert(pk.load(path)).total }
end

--- A file that lists copies of the runs, and the total of them all.
local function fleet(count)
  local paths, total = {}, 0
  for i = 1, count do
    local run = runs[i % #runs + 1]
    paths[i], total = dir:file(i .. ".pb.gz", run.content), total + run.total
  end
  return dir:file("list", table.concat(paths, "\n")), total
end

local function timed(tool, command, count, total)
  local peak = 0
  local seconds = measure.seconds(function()
    peak = math.max(peak, (select(2, measure.run(command))))
  end)
  assert(assert(pk.load(output)).total == total, tool .. ": the total is wrong")
  os.remove(output)
  return {
    files = count,
    tool = tool,
    seconds = seconds,
    ["ms a file"] = seconds / count * 1e3,
    MB = peak,
  }
end

local list, ours = {}, {}
for _, count in ipairs { FLEET // 10, FLEET, FLEET * 10 } do
  local listing, total = fleet(count)
  ours[#ours + 1] =
    timed("profkit", helper.command("--files-from", listing, "-o", output), count, total)
  list[#list + 1] = ours[#ours]
  if count == FLEET and os.getenv "PEERS" ~= "no" and measure.is_installed "go" then
    local pprof = helper.shell("CGO_ENABLED=0 go tool -n pprof"):match "[^\n]*"
    local command = ("%s -proto -output %s $(cat %s)"):format(helper.quote(pprof), output, listing)
    list[#list + 1] = timed("go tool pprof -proto", command, count, total)
  end
end
measure.print(list, { "files", "tool", "seconds", "ms a file", "MB" })

-- Only the files' names are kept, which is far less than a file.
local growth = (ours[3].MB - ours[2].MB) * 1e6 / (ours[3].files - ours[2].files)
assert(growth < 1000, ("memory grew by %.0f bytes a file"):format(growth))
