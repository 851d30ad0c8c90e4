--- The call graph as a picture: Graphviz's language, or what Graphviz draws from it.

local module = ...
local pk = require "profkit"

local PICTURES = { svg = "svg", png = "png", pdf = "pdf" }

---@type profkit.Report
return {
  about = "the call graph for Graphviz, or drawn by it as .svg, .png or .pdf",
  needs = {},
  outputs = { "*.dot", "*.gv", "*.png", "*.pdf" },
  options = {
    threshold = {
      about = "functions from this share up are hot",
      argument = "PERCENT",
      type = "number",
      default = 0.1,
    },
    sort = {
      about = "the cost that makes a function hot",
      argument = "COST",
      choices = { "self", "total" },
      default = "self",
    },
    limit = {
      about = "the most nodes; 0 for no limit",
      argument = "N",
      type = "integer",
      default = 60,
    },
    format = {
      about = "if not the one that the output's name implies",
      argument = "FORMAT",
      choices = { "dot", "svg", "png", "pdf" },
    },
    number_of = { hidden = true }, -- gives a function's number, by which the explorer finds its box
  },
  run = function(profile, options)
    local format = PICTURES[options.format or (options.output or ""):lower():match "%.(%a+)$"]
    if format and format ~= "svg" and options.width then
      error("a picture is not written to a terminal: name a file with -o", 0)
    end
    local choose, draw = require(module .. ".choose"), require(module .. ".draw")
    local source = draw(profile, choose(profile, options), options)
    if not format then
      return source
    end
    local picture, problem, missing = pk.system.run({ "dot", "-T" .. format }, source)
    if missing then
      problem =
        "drawing needs Graphviz, whose `dot` is not on the PATH; install it, or write a .dot file"
    end
    return picture or error(problem, 0)
  end,
}
