--- pk.check: a gate for CI, on real increases and on budgets.

local diff = require "profkit.compare.diff"
local options = require "profkit.base.options"
local parse_budget = require "profkit.compare.budget"
local sides = require "profkit.compare.runs"
local util = require "profkit.base.util"

local OPTIONS = {
  base = {},
  new = {},
  max_increase = { type = "number", argument = "PERCENT" },
  budgets = { many = true, default = {} },
  normalize = {},
  metric = {},
  inconclusive = { choices = { "pass", "fail" }, default = "pass" },
}

---A run that stops short looks faster than it was.
---@param runs profkit.Profile[]
---@return profkit.Reason[]
local function cut_runs(runs)
  local reasons = {}
  for _, run in ipairs(runs) do
    reasons[#reasons + 1] = run.cut
      and {
        verdict = run.cut.is_certain and "failed" or "inconclusive",
        kind = "cut off",
        message = run.cut.message .. "; only whole runs can pass, so record it again",
      }
  end
  return reasons
end

---Gives the outcome the worst verdict of any reason, and only the reasons for that.
---@param outcome profkit.Verdict
---@param reasons profkit.Reason[]
local function decide(outcome, reasons)
  local by_verdict = { failed = {}, inconclusive = {} }
  for _, reason in ipairs(reasons) do
    table.insert(by_verdict[reason.verdict], reason)
  end
  if by_verdict.failed[1] then
    outcome.verdict, outcome.reasons, outcome.runs_needed = "failed", by_verdict.failed, nil
  elseif by_verdict.inconclusive[1] then
    outcome.verdict, outcome.reasons = "inconclusive", by_verdict.inconclusive
  end
end

---Raises if the check cannot be made, as when a budget's selector matches nothing.
---@param given { base?: profkit.Profile|profkit.Profile[], new: profkit.Profile|profkit.Profile[], max_increase?: number, budgets?: string[], normalize?: boolean, metric?: string, inconclusive?: "pass"|"fail" }
---@return boolean passed
---@return string[] reasons why not
---@return profkit.Diff? diff if one was made
---@return profkit.Verdict outcome
return function(given)
  local settings = options.resolve("check", OPTIONS, given)
  local budgets, d = util.map(settings.budgets, parse_budget), nil
  local runs = sides.listed(settings.new, "check: new")
  if not settings.max_increase and #budgets == 0 then
    util.raise "check: there is nothing to check; give a maximum increase or a budget"
  end
  local base = settings.max_increase and sides.listed(settings.base, "check: base") or {}
  local all = sides.aligned(sides.using(util.joined(base, runs), settings.metric))
  base, runs = table.move(all, 1, #base, 1, {}), table.move(all, #base + 1, #all, 1, {})
  sides.require_cost(runs, "check", "the new runs")
  if base[1] then
    sides.require_cost(base, "check", "the base runs")
  end
  local busy_base, busy =
    util.map(base, sides.without_waiting), util.map(runs, sides.without_waiting)
  local outcome = { verdict = "passed", reasons = {}, notes = {} }
  if settings.max_increase then
    local problem
    d, problem = diff(busy_base, busy, { normalize = settings.normalize })
    outcome = (d or error(problem, 0)):verdict(settings.max_increase)
  end
  local reasons = util.joined(cut_runs(util.joined(base, runs)), outcome.reasons)
  local limited = d and busy_base -- the runs whose total a percentage limit refers to
  for _, budget in ipairs(budgets) do
    reasons[#reasons + 1] = budget:judge(budget.unit == "%" and busy or runs)
    limited = budget.unit == "%" and busy or limited
  end
  outcome.notes[#outcome.notes + 1] = limited and sides.idle_note(limited)
  decide(outcome, reasons)
  local passed = outcome.verdict == "passed"
    or (outcome.verdict == "inconclusive" and settings.inconclusive == "pass")
  local messages = util.map(passed and {} or outcome.reasons, function(reason)
    return reason.message
  end)
  return passed, messages, d, outcome
end
