--- Self cost rolled up from function to file to directory, or by module or namespace.

local module = ...
local caption = require "profkit.reports.shared.caption"
local pk = require "profkit"
local placed = require "profkit.reports.shared.placed"

local NOTHING_FOUND = {
  path = "No function has a file: try --locate TAGS, --by module or --by namespace.",
  module = "No function has a module: try --by path or --by namespace.",
  namespace = "No name has a namespace: try --by path or --by module.",
}

---@param lost table[]
---@param path string
local function write_lost(lost, path)
  local written, problem = pk.system.write(path, function(write)
    for _, row in ipairs(lost) do
      write(("%s\t%s\n"):format(pk.units.exact(row.self), pk.text.printable(row.name)))
    end
  end)
  if not written then
    error(problem, 0)
  end
end

---@type profkit.Report
return {
  about = "self cost by directory, file and function",
  needs = {},
  options = {
    by = {
      about = "what to roll up by",
      argument = "WHAT",
      choices = { "path", "module", "namespace" },
      default = "path",
    },
    depth = { about = "show this many levels", argument = "N", type = "integer" },
    threshold = {
      about = "sum what is below this share on one line",
      argument = "PERCENT",
      type = "number",
      default = 0,
    },
    levels = { about = "list all of depth 1 by full path, then depth 2, and so on" },
    lost = {
      about = "write the functions that have no place to this file",
      argument = "FILE",
      writes = true,
    },
  },
  rows = function(profile, options)
    profile = options.by == "path" and placed(profile) or profile
    local list, lost, found = require(module .. ".roll_up")(profile, options)
    if options.lost then
      write_lost(lost, options.lost)
    end
    local lost_cost = 0
    for _, row in ipairs(lost) do
      lost_cost = lost_cost + row.self
    end
    local functions = pk.text.plural(found, "function")
    local note = ("%s found, %d lost: %s"):format(
      functions,
      #lost,
      caption.cost(profile, lost_cost)
    )
    if options.levels then
      list =
        pk.rows(list, { columns = { "self", "depth" } }):sort("self"):sort("depth", "ascending")
    end
    return pk.rows(list, {
      profile = profile,
      tree = not options.levels,
      noun = "nodes",
      notes = { note, found == 0 and #lost > 0 and NOTHING_FOUND[options.by] or nil },
      extra = { lost = lost, found = found, lost_self = lost_cost },
      columns = {
        {
          field = "self",
          kind = "cost",
          share = true,
          estimated = "self_estimated",
          inclusive = true,
        },
        { field = "depth", kind = "number", only = not options.levels and "data" or nil },
        { field = "name", kind = "name", only = options.levels and "data" or nil },
        { field = "path", kind = "name", only = not options.levels and "data" or nil },
        { field = "kind", only = "data" },
      },
    })
  end,
}
