--- One page to explore and to send, which needs no server and no network.

local module = ...

---@type profkit.Report
return {
  about = "one self-contained page to explore the profile in",
  needs = { "time", "spans", source = "lines" },
  outputs = { "*.html", "*.htm" },
  options = {
    source = { about = "include source files, only from under here", argument = "DIR" },
    source_map = {
      about = "look for paths under FROM in TO, itself under --source",
      argument = "FROM=TO",
      many = true,
    },
    title = { about = "the heading, if not the profile's name", argument = "TEXT" },
    with_arguments = { about = "include the arguments of single calls, which may be private" },
    no_call_graph = { about = "do not ask Graphviz for a picture" },
    diff = { hidden = true },
  },
  run = function(profile, options, out)
    require(module .. ".page")(profile, options, out)
  end,
}
