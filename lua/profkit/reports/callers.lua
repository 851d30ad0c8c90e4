--- Who calls some functions.

---@type profkit.Report
return {
  about = "who calls some functions, and what they cost under each caller",
  needs = {},
  options = {
    of = { about = "the functions to ask about", argument = "SELECTOR", required = true },
  },
  rows = function(profile, options)
    return profile:callers(options.of, { metrics = options.metrics, sort = options.sort })
  end,
}
