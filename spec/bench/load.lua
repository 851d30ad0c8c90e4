--- Loading each large input and printing its top 20, against md5sum and any installed peer.
--- Peers take minutes; PEERS=no leaves them out.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"

local PSTATS =
  [[python3 -c 'import pstats, sys; pstats.Stats(sys.argv[1]).sort_stats("time").print_stats(20)' %s]]
local JSON_PARSE = [[node -e 'JSON.parse(require("fs").readFileSync(process.argv[1], "utf8"))' %s]]
local CONSULT = [[erl -noshell -eval '{ok, _} = file:consult("%s"), halt().']]
local AWK = [[awk '{ n = $NF; sub(/ [^ ]*$/, ""); sub(/.*;/, ""); self[$0] += n }' %s]]

-- stylua: ignore
local INPUTS = {
  { "big.folded", target = 1.1, megabytes = 58, peers = { AWK, "inferno-flamegraph %s" } },
  { "big.perf", target = 1.8, megabytes = 42, peers = { "inferno-collapse-perf %s" } },
  { "big.callgrind", target = 5, megabytes = 120, peers = { "callgrind_annotate --auto=no %s" } },
  { "big.xdebug", target = 3, megabytes = 60, peers = { "callgrind_annotate --auto=no %s" } },
  { "big.pstats", target = 30, megabytes = 80, peers = { PSTATS } },
  { "big.fprof", target = 20, megabytes = 70, peers = { CONSULT } },
  { "big.pb.gz", target = 35, megabytes = 120, peers = { "go tool pprof -top %s" } },
  { "big.cpuprofile", target = 8, megabytes = 75, peers = { JSON_PARSE } },
}

local NANOSECONDS =
  { ns = 1, nanoseconds = 1, ["10ns"] = 10, us = 1e3, microseconds = 1e3, ms = 1e6, s = 1e9 }

local function check_total(name, report, right)
  local got, want =
    report.total * (NANOSECONDS[report.unit] or 1), right.total * (NANOSECONDS[right.unit] or 1)
  assert(
    math.abs(got - want) <= want * 1e-12,
    ("%s: the total is %s, not %s"):format(name, got, want)
  )
end

local list = {}
for _, input in ipairs(INPUTS) do
  local name = input[1]
  if name:find(os.getenv "INPUT" or "", 1, true) then
    local path, right = measure.input(name)
    local yardstick = "md5sum " .. helper.quote(path)
    local ratio, seconds, peak, output =
      measure.against(helper.command("top", path, "--as", "json"), yardstick)
    check_total(name, cjson.decode(output), right)
    list[#list + 1] = {
      input = name,
      tool = "profkit",
      seconds = seconds,
      ratio = ratio,
      target = input.target,
      MB = peak,
      ["target MB"] = input.megabytes,
    }
    for _, peer in ipairs(os.getenv "PEERS" ~= "no" and input.peers or {}) do
      if measure.is_installed(peer:match "%S+") then
        ratio, seconds, peak =
          measure.against("env CGO_ENABLED=0 " .. peer:format(path), yardstick, 1)
        list[#list + 1] =
          { input = name, tool = peer:match "%S+", seconds = seconds, ratio = ratio, MB = peak }
      end
    end
  end
end

local small = helper.command("top", "examples/profiles/shop.pstats")
list[#list + 1] = {
  input = "shop.pstats (42 KB)",
  tool = "profkit",
  seconds = measure.seconds(function()
    helper.shell(small)
  end, 21),
}
measure.print(list, { "input", "tool", "seconds", "ratio", "target", "MB", "target MB" })
