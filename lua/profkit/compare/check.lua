--- pk.check: a gate for CI, on real increases and on budgets.

local diff = require "profkit.compare.diff"
local layout = require "profkit.compare.layout"
local options = require "profkit.base.options"
local parse_budget = require "profkit.compare.budget"
local sides = require "profkit.compare.runs"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local OPTIONS = {
  base = {},
  new = {},
  max_increase = { type = "number", argument = "PERCENT" },
  budgets = { many = true, default = {} },
  normalize = {},
  metric = {},
}

---@param d profkit.Diff
---@param percent number
---@return string[]
local function increases(d, percent)
  local reasons, allowed = {}, math.abs(d.total.base) * percent / 100
  local function judge(subject, figures)
    if
      (figures.status == "slower" or figures.status == "new")
      and figures.change > allowed * (1 + 1e-13)
    then
      local amount, share =
        layout.signed(figures.change, d.unit), layout.signed_share(figures.change, d.total.base)
      local path = figures.path and ", by way of " .. layout.path(figures) or ""
      reasons[#reasons + 1] = ("%s is %s: %s, %s of the base total (%s%% is allowed)%s"):format(
        subject,
        figures.status,
        amount,
        share,
        units.exact(percent),
        path
      )
    end
  end
  for _, row in ipairs(d:rows()) do
    judge(row.name, row)
  end
  judge("the total", d.total)
  return reasons
end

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

---Raises if the check cannot be made, as when a budget's selector matches nothing.
---@param given { base?: profkit.Profile|profkit.Profile[], new: profkit.Profile|profkit.Profile[], max_increase?: number, budgets?: string[], normalize?: boolean, metric?: string }
---@return boolean passed
---@return string[] reasons
---@return profkit.Diff? diff if one was made
return function(given)
  local settings = options.resolve("check", OPTIONS, given)
  local budgets, reasons, d = util.map(settings.budgets, parse_budget), {}, nil
  local runs = util.joined(sides.listed(settings.new, "check: new"), {})
  if not settings.max_increase and #budgets == 0 then
    util.raise "check: there is nothing to check; give a maximum increase or a budget"
  end
  local base = settings.max_increase and sides.listed(settings.base, "check: base") or {}
  require_cost(util.joined(runs, base))
  if settings.max_increase then
    local problem
    d, problem = diff(base, runs, { normalize = settings.normalize, metric = settings.metric })
    reasons = increases(d or error(problem, 0), settings.max_increase)
  end
  runs[1] = settings.metric and runs[1]:use(settings.metric) or runs[1]
  for _, budget in ipairs(budgets) do
    reasons[#reasons + 1] = budget:excess(runs)
  end
  return #reasons == 0, reasons, d
end
