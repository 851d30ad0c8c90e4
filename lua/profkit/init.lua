--- profkit: reads what profilers write into one model, and answers questions about it.
--- This is the whole public interface; docs/reference.md describes it.

local Builder = require "profkit.builder"
local Rows = require "profkit.rows"
local load = require "profkit.load"
local registries = require "profkit.registries"

---@class profkit
local pk = {
  version = "0.1.0",
  limits = require "profkit.limits",

  load = load.file,
  parse = load.text,
  open = load.open,
  builder = Builder.new,
  merge = require "profkit.merge",
  rows = Rows.new,
  selector = require("profkit.selector").compile,

  parsers = registries.parsers,
  filters = registries.filters,
  reports = registries.reports,

  names = require "profkit.names",
  sources = require "profkit.sources",
  json = require "profkit.layout.json",
  json_paths = function(head)
    return require("profkit.scanners.json.head").paths(head)
  end,
  text = require "profkit.layout.text",
  units = require "profkit.layout.units",
  system = require "profkit.system",
}

return pk
