--- Any profile in pprof's format, for `go tool pprof`, and as the way to save stacks.

local module = ...
local pk = require "profkit"

---@type profkit.Report
return {
  about = "the profile in pprof's format, gzipped",
  needs = { "lines" },
  outputs = { "*.pb.gz", "*.pprof" },
  binary = true,
  run = function(profile, _, out)
    pk.system.gzip(function(piece)
      out:write(piece)
    end, function(sink)
      require(module .. ".writer")(profile, out, sink)
    end)
  end,
}
