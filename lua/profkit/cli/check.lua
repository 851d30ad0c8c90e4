--- profkit check: exits with 1 on a real increase or an exceeded budget.

local Out = require "profkit.output.out"
local console = require "profkit.cli.console"
local declared = require "profkit.base.options"
local destination = require "profkit.cli.destination"
local filter_steps = require "profkit.cli.filter_steps"
local layout = require "profkit.compare.layout"
local parse_budget = require "profkit.compare.budget"
local pk = require "profkit"
local sides = require "profkit.cli.sides"
local turns = require "profkit.cli.turns"
local util = require "profkit.base.util"

local USAGE = [[
profkit check --base FILE... --new FILE... --max-increase PERCENT [options]
       profkit check --base-run 'COMMAND' --new-run 'COMMAND' --max-increase PERCENT [options]
       profkit check FILE... --budget 'SELECTOR<=LIMIT' [options] ]]

local DESCRIPTION =
  "Exits with 1, and says why, if there is a real increase or a budget is exceeded."

local OPTIONS = {
  max_increase = {
    argument = "PERCENT",
    type = "number",
    about = "the most that a function or the total may really grow, as a share of the base total",
  },
  budget = {
    argument = "'SELECTOR<=LIMIT'",
    many = true,
    about = "limits the mean cost under the functions; self: or calls: first limits those, and a bare '<=2s' the whole profile. A limit is like 20%, 15ms, 2MiB or 1000",
  },
  inconclusive = {
    argument = "WHAT",
    choices = { "pass", "fail" },
    default = "pass",
    about = "the exit status if growth over the allowance cannot be told from noise",
  },
  as = {
    argument = "FORM",
    choices = { "text", "markdown", "json" },
    default = "text",
    about = "the form of the verdict",
  },
}

---@param outcome profkit.Verdict
---@param diff profkit.Diff
---@return string
local function smallest_detectable_rise(outcome, diff)
  if outcome.detectable == 0 then
    return "These runs would catch any rise of the total."
  end
  return ("The smallest rise of the total that these runs would catch is about %s (%s)."):format(
    pk.units.format(outcome.detectable, diff.unit),
    pk.units.percent(outcome.detectable, math.abs(diff.total.base))
  )
end

---@type table<string, fun(outcome: profkit.Verdict, diff: profkit.Diff?, passed: boolean, runs: profkit.SideRuns)>
local WRITERS = {}

function WRITERS.text(outcome, diff, _, runs)
  for _, reason in ipairs(outcome.reasons) do
    print(reason.verdict .. ": " .. pk.text.printable(reason.message))
  end
  if outcome.verdict == "passed" then
    print "passed"
  end
  if outcome.verdict == "passed" and diff then
    print(pk.text.printable(layout.headline(diff, outcome.total)))
    print(smallest_detectable_rise(outcome, diff))
  end
  for _, note in ipairs(runs.notes) do
    print(note)
  end
  -- The first note is the method, which is worth a warning only if there are too few runs for it.
  local first = diff and diff.runs.base > 1 and diff.runs.new > 1 and 2 or 1
  for i = first, #outcome.notes do
    if outcome.notes[i] ~= layout.NORMALIZED and outcome.notes[i] ~= layout.EXACT then
      console.warn { outcome.notes[i] }
    end
  end
end

function WRITERS.markdown(outcome, diff, _, runs)
  local out = Out.new(io.write, { as = "markdown" })
  out:heading("Performance check: " .. outcome.verdict, 2)
  if outcome.reasons[1] then
    out:list(util.map(outcome.reasons, function(reason)
      return reason.message
    end))
  end
  if diff then
    out:text(layout.headline(diff, outcome.total), smallest_detectable_rise(outcome, diff))
  end
  out:text(table.unpack(util.joined(outcome.notes, runs.notes)))
end

function WRITERS.json(outcome, diff, passed, runs)
  local about = diff
    and { metric = diff.metric, unit = diff.unit, runs = diff.runs, outliers = diff.outliers }
  local fields = util.merged(outcome, about, { passed = passed, elapsed = runs.elapsed })
  print(pk.json.encode(fields, { "verdict", "passed", "kind", "name", "message" }))
end

---@param words string[]
---@return integer?
return function(words)
  local line = sides.command_line("check", USAGE, DESCRIPTION, OPTIONS)
  local values = line:parse(words)
  if not values then
    return
  end
  -- A wrong limit should not have to wait for the runs.
  local settings = declared.resolve("check", OPTIONS, declared.values_for(values, OPTIONS))
  util.map(values.budget, parse_budget)
  local base, new = values.base, util.joined(values.new, values.files)
  if values.max_increase and #base == 0 and #values.files == 2 and #new == 2 then
    base = { table.remove(new, 1) }
  elseif values.max_increase and #base == 0 and sides.are_filtered_apart(values) then
    base = new
  end
  local makes_runs = turns.are_wanted(values, values.max_increase ~= nil)
  if not makes_runs and (#new == 0 or (values.max_increase and #base == 0)) then
    util.raise "check needs runs to look at, and with --max-increase a --base too; try profkit check --help"
  elseif not values.max_increase and #values.budget == 0 then
    util.raise "there is nothing to check; give --max-increase PERCENT or --budget 'SELECTOR<=LIMIT'"
  elseif not values.max_increase and #values.files == 2 and #new == 2 then
    local message = "two bare files look like an old run and a new one, and a budget limits the mean "
      .. "of its runs; name the new one alone, or two runs of one build as --new FILE FILE"
    util.raise(message)
  elseif #base > 0 and not values.max_increase then
    console.warn { "--base is not used without --max-increase" }
    base = {}
  end
  destination.announce(nil, nil, values)
  values.needs = filter_steps.needs(values.filter_steps, nil, values)
  local comparing = sides.take_options(values)
  local runs = makes_runs and turns.take(values, comparing, settings.max_increase)
    or sides.load(base, new, values)
  local passed, _, diff, outcome = pk.check(util.merged(comparing, {
    base = settings.max_increase and runs.base,
    new = runs.new,
    max_increase = settings.max_increase,
    budgets = values.budget,
    inconclusive = settings.inconclusive,
  }))
  for _, source in ipairs(diff and { diff } or runs.new) do
    console.warn(source.warnings)
  end
  WRITERS[settings.as](outcome, diff, passed, runs)
  return passed and 0 or 1
end
