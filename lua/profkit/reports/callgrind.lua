--- Any profile in the callgrind format, for KCachegrind, and as the way to save a graph.

local module = ...

---@type profkit.Report
return {
  about = "the profile in callgrind's format, for KCachegrind",
  needs = { "lines" },
  outputs = { "*.callgrind", "callgrind.out*" },
  run = function(profile, _, out)
    require(module .. ".writer")(profile, out)
  end,
}
