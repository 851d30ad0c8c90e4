-- A report to paste into a pull request. Without `--as markdown` it suits a terminal.
--     profkit examples/pull_request.lua examples/profiles/calc.callgrind --as markdown

local pk = require "profkit"

return {
  about = "the hottest functions and files",
  needs = {},
  options = { rows = { about = "rows in each table", type = "integer", default = 5 } },
  run = function(profile, options, out)
    out:heading "Profile"
    out:summary(profile)

    out:heading("Hottest functions", 2)
    out:table(profile:top(options.rows):select("self", "total", "name"))

    out:heading("Hottest files", 2)
    local files = profile:functions():group_by("file"):limit(options.rows)
    out:table(files:compute("share", function(row)
      return pk.units.bar(row.self / profile.total, 20)
    end))
  end,
}
