--- The whole profile, in profkit's own format.

---@type profkit.Report
return {
  about = "the whole profile, to keep and to read again",
  needs = { "time", "lines", "spans", "instructions" },
  outputs = { "*.profkit" },
  binary = true,
  verbatim = true,
  run = function(profile, _, out)
    require("profkit.model.saved").write(profile, function(piece)
      out:write(piece)
    end)
  end,
}
