--- Names the functions that are to blame for growth beyond an allowance: for each rise the deepest
--- function that explains it, and none for cost that only moved.
---
--- With `falls` it runs backwards in time, and so names those that explain a fall in cost.
---
--- It works up from callees to callers. A function is `covered` once it is blamed, or once most of
--- its growth is in calls to functions that are; a covered function's callers are not asked about it.

local Changes = require "profkit.compare.changes"
local list = require("profkit.core").list
local statistics = require "profkit.compare.statistics"
local util = require "profkit.base.util"

local ROOT = 0 -- the imaginary caller of the functions that have none
local ESTIMATION_ERROR = 0.01 -- of the total: less growth than this in an estimate means nothing

---@class profkit.Finding
---@field number integer
---@field figure "self"|"total" the cost that grew
---@field change number
---@field series number[] the costs that were tested
---@field chance number

---@class profkit.BlameRules
---@field allowed number growth up to this is nobody's fault
---@field needs_proof? boolean growth counts only if it stands out from the noise
---@field counts_moved? boolean inclusive cost that came from other callers is growth too
---@field falls? boolean look for cost that fell
---@field suspects? table<"self"|"total", table<integer, true>> only these functions may be blamed

---@class profkit.Blame: profkit.BlameRules
---@field changes profkit.Changes
---@field sign integer what turns a change into growth
---@field before "in_base"|"in_new" the field of a series that says that it was there before the growth
---@field findings profkit.Finding[]
---@field covered table<integer, boolean>
---@field explained table<integer, number> growth in calls to covered functions
---@field moved table<integer, number> inclusive growth that some other caller has lost
---@field lost table<integer, number> by callee: what some of its callers have really lost
---@field net table<integer, boolean> by function: the answer of `has_grown`
local Blame = {}
Blame.__index = Blame

---@param series number[]
---@return number
function Blame:change(series)
  return self.sign * select(3, self.changes.noise:means(series))
end

---@param number integer
---@return number
function Blame:inclusive_change(number)
  return self.sign * self.changes.inclusive[number]
end

---The least growth that the noise allows: the near end of the interval.
---@param estimate profkit.Change
---@return number
function Blame:proven(estimate)
  return self.sign * (estimate[self.falls and "high" or "low"] or estimate.change)
end

---Whether the cost of some calls has gone, or has really fallen.
---@param series number[]
---@return boolean
function Blame:is_loss(series)
  local noise = self.changes.noise
  local base, new, change = noise:means(series)
  return self.sign * change < 0
    and (
      (self.falls and base or new) == 0
      or noise:estimate(series, Changes.ALPHA.loss).status ~= "same"
    )
end

---@param number integer
---@param figure "self"|"total"
---@param series number[]
function Blame:accuse(number, figure, series)
  table.insert(self.findings, {
    number = number,
    figure = figure,
    change = self.sign * self:change(series),
    series = series,
    chance = self.changes:chance(series, figure),
  })
  local waiting = { not self.covered[number] and number or nil }
  self.covered[number] = true
  while waiting[1] do
    for caller, arc in self.changes.costs:arcs(table.remove(waiting), "callers") do
      self.explained[caller] = (self.explained[caller] or 0) + math.max(self:change(arc), 0)
      local growth = self:inclusive_change(caller)
      if growth > 0 and self.explained[caller] >= growth / 2 and not self.covered[caller] then
        self.covered[caller], waiting[#waiting + 1] = true, caller
      end
    end
  end
end

---@param number integer
---@return boolean
function Blame:is_root(number)
  return self.changes.costs:arcs(number, "callers")() == nil
end

---As `Costs:arcs`, for ROOT too.
---@param number integer
---@return fun(): integer?, number[]
function Blame:callees(number)
  local changes = self.changes
  if number ~= ROOT then
    return changes.costs:arcs(number, "callees")
  end
  local at, series = 0, nil
  return function()
    repeat
      at = at + 1
    until at > changes.costs.count or (changes.inclusive[at] ~= 0 and self:is_root(at))
    if at <= changes.costs.count then
      series = changes.costs:series(at, series)
      return at, series.has_total and series.total or series.self
    end
    return nil, {}
  end
end

---Whether a function that is on both sides grew. Its new callees and the calls that it has lost are
---added to its self cost, so that extracting, inlining or replacing code is not growth in itself.
---@param number integer
---@return boolean
function Blame:has_grown(number)
  if self.net[number] ~= nil then
    return self.net[number]
  end
  local changes, costs = self.changes, self.changes.costs
  local own, callee_series, has_new = costs:series(math.max(number, 1)).self, nil, false
  if number == ROOT then
    own = list(#own, 0)
  end
  for callee, arc in self:callees(number) do
    callee_series = costs:series(callee, callee_series)
    local is_new = not callee_series[self.before]
    has_new = has_new or is_new
    if is_new or self:is_loss(arc) then
      for run, cost in ipairs(arc) do
        own[run] = own[run] + cost
      end
    end
  end
  local estimate = changes:estimate(own, "self")
  local inclusive = number == ROOT and changes.total.change or changes.inclusive[number]
  self.net[number] = self.sign * estimate.change > self.allowed
    and (not self.needs_proof or self:proven(estimate) > 0)
    and (self.sign * inclusive > self.allowed or not has_new)
  return self.net[number]
end

---Whether a function adds cost. A new one is judged by its nearest caller that is on both sides: of
---several, the one through which most of its cost comes.
---@param number integer
---@param judges table<integer, integer> by new function: that caller, as far as it is known
---@return boolean
function Blame:adds_cost(number, judges)
  local costs, chain = self.changes.costs, {}
  while not judges[number] and number ~= ROOT and not costs:series(number)[self.before] do
    local heaviest, most = ROOT, -math.huge
    chain[#chain + 1], chain[-number] = number, true
    for caller, arc in costs:arcs(number, "callers") do
      if not chain[-caller] and self:change(arc) > most then
        heaviest, most = caller, self:change(arc)
      end
    end
    number = heaviest
  end
  local judge = judges[number] or number
  for _, link in ipairs(chain) do
    judges[link] = judge
  end
  return self:has_grown(judge)
end

---@param callee integer
---@return number
function Blame:lost_by_callers(callee)
  if not self.lost[callee] then
    local lost = 0
    for _, arc in self.changes.costs:arcs(callee, "callers") do
      lost = lost - (self:is_loss(arc) and self:change(arc) or 0)
    end
    self.lost[callee] = lost
  end
  return self.lost[callee]
end

---Works out how much of a function's inclusive growth came to it from other callers of its callees.
---@param number integer
function Blame:find_moved(number)
  local moved = 0
  for callee, arc in self.changes.costs:arcs(number, "callees") do
    local change = self:change(arc)
    if change > 0 then
      moved = moved + math.min(change, (self.moved[callee] or 0) + self:lost_by_callers(callee))
    elseif self:is_loss(arc) then
      moved = moved + change
    end
  end
  self.moved[number] = math.max(moved, 0)
end

---The functions whose inclusive cost grew beyond the allowance, and the callees in which it did,
---each before its callers.
---@return integer[]
function Blame:grown_from_the_leaves()
  local inclusive, grown, growth, order, seen = self.changes.inclusive, {}, {}, {}, {}
  local sign = self.sign
  for number, change in ipairs(inclusive) do
    if sign * change > self.allowed then
      grown[#grown + 1], growth[number] = number, sign * change
    end
  end
  -- Start from the largest growth, so that a cycle is entered where its callers enter it.
  for _, start in ipairs(statistics.ranked(grown, growth)) do
    local stack = { start } -- a negative number stands for leaving that function
    while stack[1] do
      local number = table.remove(stack)
      if number < 0 then
        order[#order + 1] = -number
      elseif not seen[number] then
        seen[number], stack[#stack + 1] = true, -number
        for callee, arc in self.changes.costs:arcs(number, "callees") do
          local is_all_self = inclusive[callee] == self.changes.self[callee]
          local leads_on = sign * inclusive[callee] > (is_all_self and self.allowed or 0)
          if leads_on and not seen[callee] and self:change(arc) > 0 then
            stack[#stack + 1] = callee
          end
        end
      end
    end
  end
  return order
end

---@param number integer
---@param figure "self"|"total"
---@return boolean
function Blame:may_accuse(number, figure)
  return not self.changes.was[number] and (not self.suspects or self.suspects[figure][number])
end

---@param series number[]
---@param figure "self"|"total"
---@param discount number growth that is accounted for elsewhere
---@return boolean
function Blame:exceeds(series, figure, discount)
  local estimate = self.changes:estimate(series, figure)
  return self.sign * estimate.change - discount > self.allowed
    and (not self.needs_proof or self:proven(estimate) > discount)
end

---@param changes profkit.Changes
---@param rules profkit.BlameRules
---@return profkit.Finding[]
return function(changes, rules)
  -- stylua: ignore
  local blame = setmetatable(util.merged(rules, {
    changes = changes, allowed = rules.allowed * (1 + 1e-13),
    sign = rules.falls and -1 or 1, before = rules.falls and "in_new" or "in_base",
    findings = {}, covered = {}, explained = {}, moved = {}, lost = {}, net = {},
  }), Blame)
  local costs, judges = changes.costs, {}
  for number, change in ipairs(changes.self) do
    if blame.sign * change > blame.allowed and blame:may_accuse(number, "self") then
      local series = costs:series(number)
      if blame:exceeds(series.self, "self", 0) and blame:adds_cost(number, judges) then
        blame:accuse(number, "self", series.self)
      end
    end
  end
  for _, number in ipairs(blame:grown_from_the_leaves()) do
    local series = not blame.covered[number] and costs:series(number)
    if series and series.has_total then
      blame:find_moved(number)
      local discount = (rules.counts_moved and 0 or blame.moved[number])
        + (blame.explained[number] or 0)
      local least = series.estimated and math.abs(changes.total.base) * ESTIMATION_ERROR or 0
      if
        blame:inclusive_change(number) - discount > math.max(blame.allowed, least)
        and blame:may_accuse(number, "total")
        and blame:exceeds(series.total, "total", discount)
        and (series[blame.before] or blame:adds_cost(number, judges))
      then
        blame:accuse(number, "total", series.total)
      end
    end
  end
  return blame.findings
end
