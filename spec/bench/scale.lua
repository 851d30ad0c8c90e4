--- How time and memory grow when the inputs are ten times as large. It is not run by default:
--- those inputs take 6 GB and ten minutes to write.

local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"
local pk = require "profkit"

local dir <close> = helper.directory()
local JOBS = {}
for _, name in ipairs {
  "folded",
  "perf",
  "callgrind",
  "xdebug",
  "pstats",
  "fprof",
  "pb.gz",
  "cpuprofile",
} do
  JOBS[#JOBS + 1] = { "big." .. name, "top" }
end
local OPTIONS = {
  callers = { "--of", "Parser" },
  callees = { "--of", "Parser" },
  owners = { "--codeowners", dir:file("CODEOWNERS", "/src/net/ @net\n/src/base/ @base\n") },
}
for report in pairs(pk.reports) do
  -- Only pprof's input has stacks, files and lines, so that every report has work to do.
  JOBS[#JOBS + 1] = report ~= "top" and { "big.pb.gz", report, table.unpack(OPTIONS[report] or {}) }
    or nil
end

local list, sizes = {}, {}
for _, job in ipairs(JOBS) do
  if table.concat(job, " "):find(os.getenv "JOB" or "", 1, true) then
    local commands, bytes, file_bytes = {}, {}, {}
    for i, path in ipairs { (measure.input(job[1])), (measure.input(job[1], 10)) } do
      sizes[path] = sizes[path] or assert(pk.load(path)):sizes().bytes
      collectgarbage()
      bytes[i], file_bytes[i] =
        sizes[path], tonumber((helper.shell("cat " .. helper.quote(path) .. " | wc -c"))) -- which warms the cache
      commands[i] = helper.command(job[2], path, "-o", "/dev/null", table.unpack(job, 3))
    end
    -- Both sides of a pair last about as long, so both meet as much of a shared host's noise.
    local ten_times = "sh -c " .. helper.quote(commands[1]:rep(10, " && "))
    local ratio, seconds, megabytes = measure.against(commands[2], ten_times)
    local growth = 10 * ratio
    io.stderr:write(("%s %s: %.1f times\n"):format(job[1], job[2], growth))
    list[#list + 1] = {
      input = job[1],
      report = job[2],
      seconds = seconds,
      MB = megabytes,
      file = file_bytes[2] / file_bytes[1],
      time = growth,
      memory = megabytes / select(2, measure.run(commands[1])),
      ["distinct data"] = bytes[2] / bytes[1],
    }
  end
end
measure.print(
  list,
  { "input", "report", "seconds", "MB", "file", "time", "memory", "distinct data" }
)
