--- Cost by machine instruction: the hottest ones, or all those of some functions, in order.

local module = ...

---@type profkit.Report
return {
  about = "cost by machine instruction, with its disassembly and source line",
  needs = { "instructions", "lines" },
  options = {
    of = { about = "all the code of these functions, in order", argument = "SELECTOR" },
    limit = {
      about = "how many of the hottest; 20 unless --of is given, and 0 for all",
      argument = "N",
      type = "integer",
    },
    sort = { about = "order those by this column", argument = "COLUMN" },
    source = { about = "source is read only from under here", argument = "DIR", default = "." },
    source_map = {
      about = "look for paths under FROM in TO, itself under --source",
      argument = "FROM=TO",
      many = true,
    },
  },
  rows = function(profile, options)
    return require(module .. ".rows")(profile, options)
  end,
}
