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

---A gate that looks at nothing would always pass, as after a filter with a misspelt selector.
---@param runs profkit.Profile[]
local function require_cost(runs)
  for _, run in ipairs(runs) do
    if #run.filters == 0 or #run:top(1) > 0 then
      return
    end
  end
  util.raise(
    "check: nothing is left after the filters (%s); the report top shows what each matches",
    table.concat(runs[1].filters, "; ")
  )
end

---A run that stops short looks faster than it was. Readers say so in a warning, and say "may be" or
---"or" where the file could also be whole.
---@param runs profkit.Profile[]
---@return profkit.Reason[]
local function cut_runs(runs)
  local reasons = {}
  for _, run in ipairs(runs) do
    for _, warning in ipairs(run.warnings) do
      local is_doubtful = warning:find "may be cut off" or warning:find " or [%a ]*cut off"
      if is_doubtful or warning:find " is cut off" then
        table.insert(reasons, {
          verdict = is_doubtful and "inconclusive" or "failed",
          kind = "cut off",
          message = warning .. "; only whole runs can pass, so record it again",
        })
        break
      end
    end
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
  require_cost(util.joined(runs, base))
  local outcome = { verdict = "passed", reasons = {}, notes = {} }
  if settings.max_increase then
    local problem
    d, problem = diff(base, runs, { normalize = settings.normalize, metric = settings.metric })
    outcome = (d or error(problem, 0)):verdict(settings.max_increase)
  end
  local reasons = util.joined(cut_runs(util.joined(base, runs)), outcome.reasons)
  local limited = d and sides.using(base, settings.metric) -- the runs of which a share is gated
  runs = budgets[1] and sides.using(runs, settings.metric) or runs
  for _, budget in ipairs(budgets) do
    local excess = budget:excess(runs)
    if excess then
      table.insert(reasons, { verdict = "failed", kind = "budget", message = excess })
    end
    limited = budget.unit == "%" and runs or limited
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
