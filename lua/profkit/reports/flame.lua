--- A flame graph as one SVG file, with tooltips, zoom and search.

local module = ...

---@type profkit.Report
return {
  about = "a flame graph as SVG, with tooltips, zoom and search",
  needs = {},
  outputs = { "*.svg" },
  options = {
    inverted = { about = "starts from where the cost is spent, and shows the callers below" },
    threshold = {
      about = "leaves out frames narrower than this",
      argument = "PERCENT",
      default = 0.01,
    },
    title = { about = "the heading, if not the profile's name", argument = "TEXT" },
    diff = { hidden = true },
  },
  run = function(profile, options, out)
    require(module .. ".svg")(profile, options, out)
  end,
}
