--- Any profile in pprof's format, for `go tool pprof`.

local module = ...
local pk = require "profkit"

---@type profkit.Report
return {
  about = "the profile in pprof's format, gzipped",
  needs = { "lines" },
  outputs = { "*.pb.gz", "*.pprof" },
  binary = true,
  run = function(profile, options, out)
    require "profkit.reports.shared.export_losses"(
      profile,
      options,
      { name = "pprof", keeps_labels = true }
    )
    pk.system.gzip(function(piece)
      out:write(piece)
    end, function(sink)
      require(module .. ".writer")(profile, out, sink)
    end)
  end,
}
