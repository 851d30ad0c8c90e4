--- The functions that cost most.

local kernel_waits = require "profkit.reports.shared.kernel_waits"

---@type profkit.Report
return {
  about = "the functions that cost most",
  needs = {},
  outputs = { "*.txt", "*.md", "*.csv", "*.json" },
  options = {
    limit = { about = "how many rows; 0 for all", argument = "N", type = "integer", default = 20 },
    sort = {
      about = "the column to sort by",
      argument = "COLUMN",
      choices = { "self", "total", "calls", "self_per_call", "total_per_call", "name" },
      default = "self",
    },
  },
  rows = function(profile, options)
    local rows =
      profile:functions { sort = options.sort, limit = options.limit, metrics = options.metrics }
    rows:about().omit_zeros = options.sort == "self" or options.sort == "total"
    rows:about().footnotes = { kernel_waits(profile, rows[1]) }
    return rows
  end,
}
