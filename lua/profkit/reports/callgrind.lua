--- Any profile in the callgrind format, for KCachegrind.

local module = ...

---@type profkit.Report
return {
  about = "the profile in callgrind's format, for KCachegrind",
  needs = { "lines" },
  outputs = { "*.callgrind", "callgrind.out*" },
  run = function(profile, options, out)
    require "profkit.reports.shared.export_losses"(profile, options, { name = "callgrind" })
    require(module .. ".writer")(profile, out)
  end,
}
