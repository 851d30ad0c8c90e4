--- Whom some functions call.

---@type profkit.Report
return {
  about = "whom some functions call, and what each callee costs under them",
  needs = {},
  options = {
    of = { about = "the functions to ask about", argument = "SELECTOR", required = true },
  },
  rows = function(profile, options)
    local rows = profile:callees(options.of, { metrics = options.metrics, sort = options.sort })
    rows:about().omit_zeros = options.sort ~= "calls"
    return rows
  end,
}
