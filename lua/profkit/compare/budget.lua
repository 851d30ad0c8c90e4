--- A budget, such as `parse<=20%`, `self:malloc<=15ms`, `calls:=query<=100` or `<=2s`.

local lpeg = require "lpeg"
local selector = require "profkit.base.selector"
local sides = require "profkit.compare.runs"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local C, Cc, P, R = lpeg.C, lpeg.Cc, lpeg.P, lpeg.R

---What a suffix measures, and its factor to that unit.
-- stylua: ignore
local SUFFIXES = {
  ["%"] = { "%", 1 }, [""] = { "count", 1 }, k = { "count", 1e3 }, M = { "count", 1e6 }, G = { "count", 1e9 },
  ns = { "ns", 1 }, us = { "us", 1 }, ["µs"] = { "us", 1 }, ms = { "ms", 1 }, s = { "s", 1 }, min = { "s", 60 },
  B = { "bytes", 1 }, kB = { "bytes", 1e3 }, KB = { "bytes", 1e3 }, MB = { "bytes", 1e6 }, GB = { "bytes", 1e9 },
  KiB = { "bytes", 2 ^ 10 }, MiB = { "bytes", 2 ^ 20 }, GiB = { "bytes", 2 ^ 30 },
}

local grammar
do
  local space, digits = P " " ^ 0, R "09" ^ 1
  local number = digits
      * ("," * R "09" * R "09" * R "09") ^ 0
      * ("." * digits) ^ -1
      * ("e" * digits) ^ -1
    + "." * digits
  local limit = space * "<=" * space * C(number) * space * C((1 - lpeg.S " <") ^ 0) * space * -1
  local figure = C(P "self" + "calls") * ":" * -P ":" + Cc "total"
  grammar = figure * C((1 - limit) ^ 0) * limit
end

---@class profkit.Budget
---@field text string
---@field figure "total"|"self"|"calls"
---@field wanted? string
---@field amount number
---@field unit string "%" or a metric's
local Budget = {}
Budget.__index = Budget

---@param budget string
---@return profkit.Budget
local function parse(budget)
  local figure, wanted, number, suffix = grammar:match(tostring(budget))
  if not SUFFIXES[suffix] or (figure == "calls" and SUFFIXES[suffix][1] ~= "count") then
    util.raise(
      "a budget is like 'parse<=20%%', 'self:lex<=15ms', 'calls:query<=100' or '<=2MiB', not %s",
      text.quote(budget)
    )
  end
  local amount = tonumber((number:gsub(",", ""))) * SUFFIXES[suffix][2]
  return setmetatable({
    text = budget,
    figure = figure,
    wanted = wanted ~= "" and wanted or nil,
    amount = amount,
    unit = SUFFIXES[suffix][1],
  }, Budget)
end

---The figure in one run, or nothing if no function matches.
---@param run profkit.Profile
---@return number? figure
---@return boolean? estimated
function Budget:measure(run)
  if not self.wanted and self.figure ~= "calls" then
    return run.total, run.self_estimated
  end
  local rows = run:functions():where(self.wanted or "")
  if self.figure == "total" and #rows > 1 then
    -- The matches are merged into one function, so that cost under several of them counts once.
    local picks, one = selector.compile(self.wanted), { name = "(budget)", module = "(budget)" }
    rows = run
      :rewrite {
        rename = function(fn)
          return picks(fn) and one or nil
        end,
      }
      :functions()
      :where(one)
  end
  local sum, known, estimated = 0, false, false
  for _, row in ipairs(rows) do
    sum, known = sum + (row[self.figure] or 0), known or row[self.figure] ~= nil
    estimated = estimated
      or self.figure == "total" and row.estimated
      or self.figure == "self" and row.self_estimated
  end
  if #rows > 0 and not known then
    util.raise(
      "budget %s: %s has no %s; try self:",
      text.quote(self.text),
      run.source or "the profile",
      self.figure == "calls" and "call counts for it" or "inclusive costs"
    )
  end
  return known and sum or nil, estimated
end

---Why the mean of the runs is over the budget, or may be; or nothing.
---@param runs profkit.Profile[]
---@return profkit.Reason?
function Budget:judge(runs)
  local unit = self.figure == "calls" and "count" or runs[1].unit
  local factor = self.unit == "%" and 1 or units.factor(self.unit, unit) or self.amount == 0 and 1
  if not factor then
    local kind = unit == "count" and "a count"
      or unit == "bytes" and "a size, such as 2MiB"
      or "a time, such as 20ms"
    util.raise(
      "budget %s: the metric is %s, so the limit is a share or %s",
      text.quote(self.text),
      runs[1].metric,
      kind
    )
  end
  local spent, total, unfiltered, rootless, matched, estimated = 0, 0, 0, 0, false, false
  local aligned, conversions = sides.aligned(runs)
  for i, run in ipairs(aligned) do
    local conversion, figure, is_estimate = conversions[i], self:measure(run)
    spent = spent + (figure or 0) * 1.0 * (self.figure == "calls" and 1 or conversion)
    total = total + run.percent_base * 1.0 * conversion
    unfiltered = unfiltered + run.unfiltered_total * 1.0 * conversion
    if self.figure == "total" and (self.wanted or run.total ~= run.unfiltered_total) then
      rootless = rootless + run:_rootless_costs(conversion)[run._index]
    end
    matched = matched or figure ~= nil
    estimated = estimated or is_estimate or false
  end
  if not matched then
    util.raise("budget %s: the selector matches no function", text.quote(self.text))
  end
  local limit = self.unit == "%" and total * self.amount / 100 or self.amount * factor * #runs
  local function shown(cost)
    local share = self.unit == "%" and (" (%s)"):format(units.percent(cost, total)) or ""
    return (estimated and "~" or "") .. units.format(cost / #runs, unit) .. share
  end
  limit = limit + math.abs(limit) * 1e-13
  if spent > limit then
    local message = ("over the budget %s: %s"):format(self.text, shown(spent))
    return { verdict = "failed", kind = "budget", message = message }
  elseif math.min(spent + rootless, unfiltered) > limit and rootless > 0 then
    local message = "may be over the budget %s: it has %s, and may have some of the %s in stacks that "
      .. "lost their root; record deeper stacks"
    message = message:format(self.text, shown(spent), shown(rootless))
    return { verdict = "inconclusive", kind = "budget", message = message }
  end
end

return parse
