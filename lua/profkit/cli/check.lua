--- profkit check: exits with 1 on a real increase or an exceeded budget.

local arguments = require "profkit.cli.arguments"
local console = require "profkit.cli.console"
local destination = require "profkit.cli.destination"
local pk = require "profkit"
local sides = require "profkit.cli.sides"
local util = require "profkit.base.util"

local USAGE = [[
profkit check --base FILE... --new FILE... --max-increase PERCENT [options]
       profkit check FILE... --budget 'SELECTOR<=LIMIT' [options] ]]

local DESCRIPTION =
  "Exits with 1, and says why, if there is a real increase or a budget is exceeded."

local OPTIONS = {
  max_increase = {
    argument = "PERCENT",
    about = "the most that a function or the total may really grow, as a share of the base total",
  },
  budget = {
    argument = "'SELECTOR<=LIMIT'",
    many = true,
    about = "limits the mean cost under the functions; self: or calls: first limits those, and a bare '<=2s' the whole profile. A limit is like 20%, 15ms, 2MiB or 1000",
  },
}

---@param words string[]
---@return integer?
return function(words)
  arguments.load_plugins(words)
  local line = sides.command_line("check", USAGE, DESCRIPTION, OPTIONS)
  local values = line:parse(words)
  if not values then
    return
  end
  local base, new = sides.paths(values.base), util.joined(sides.paths(values.new), values.files)
  if values.max_increase and #base == 0 and #values.files == 2 and #new == 2 then
    base = { table.remove(new, 1) }
  end
  if #new == 0 or (values.max_increase and #base == 0) then
    util.raise "check needs runs to look at, and with --max-increase a --base too; try profkit check --help"
  elseif #base > 0 and not values.max_increase then
    console.warn { "--base is not used without --max-increase" }
  end
  destination.announce(nil, nil, values)
  local runs = sides.load(line, new, values)
  local passed, reasons, diff = pk.check {
    base = values.max_increase and sides.load(line, base, values),
    new = runs,
    max_increase = values.max_increase,
    budgets = values.budget,
    normalize = values.normalize,
  }
  for _, source in ipairs(diff and { diff } or runs) do
    console.warn(source.warnings)
  end
  for _, reason in ipairs(reasons) do
    print("failed: " .. pk.text.printable(reason))
  end
  if passed then
    print "passed"
  end
  if diff and (#base == 1 or #new == 1) then
    console.warn { diff.notes[1] }
  end
  return passed and 0 or 1
end
