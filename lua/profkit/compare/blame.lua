--- Names the functions that are to blame for growth beyond an allowance: for each rise the deepest
--- function that explains it, and none for cost that only moved.
---
--- It works up from callees to callers. A function is `covered` once it is blamed, or once most of
--- its growth is in calls to functions that are; a covered function's callers are not asked about it.

local Changes = require "profkit.compare.changes"

local ROOT = 0 -- stands for the caller of the functions that have none
local ESTIMATION_ERROR = 0.01 -- of the total: less growth than this in an estimate means nothing

---@class profkit.Finding
---@field number integer
---@field figure "self"|"total" the cost that grew
---@field change number
---@field series number[] the costs that were tested
---@field chance number

---@class profkit.Blame
---@field changes profkit.Changes
---@field allowed number
---@field needs_proof boolean growth counts only if it stands out from the noise
---@field findings profkit.Finding[]
---@field covered table<integer, boolean>
---@field explained table<integer, number> growth in calls to covered functions
---@field moved table<integer, number> inclusive growth that some other caller has lost
---@field lost table<integer, number> by callee: what some of its callers have really lost
---@field net table<integer, boolean> by caller: whether its own code grew, new callees included
local Blame = {}
Blame.__index = Blame

---@param series number[]
---@return number
function Blame:change(series)
  return (select(3, self.changes.noise:means(series)))
end

---Whether the cost of some calls has gone, or has really fallen.
---@param series number[]
---@return boolean
function Blame:is_loss(series)
  local _, new, change = self.changes.noise:means(series)
  return change < 0
    and (new == 0 or self.changes.noise:estimate(series, Changes.ALPHA.loss).status == "faster")
end

---@param number integer
---@param figure "self"|"total"
---@param series number[]
function Blame:accuse(number, figure, series)
  table.insert(self.findings, {
    number = number,
    figure = figure,
    change = self:change(series),
    series = series,
    chance = self.changes:chance(series, figure),
  })
  local waiting, inclusive = { not self.covered[number] and number or nil }, self.changes.inclusive
  self.covered[number] = true
  while waiting[1] do
    for caller, arc in self.changes.costs:arcs(table.remove(waiting), "callers") do
      self.explained[caller] = (self.explained[caller] or 0) + math.max(self:change(arc), 0)
      local is_explained = self.explained[caller] >= inclusive[caller] / 2
      if is_explained and inclusive[caller] > 0 and not self.covered[caller] then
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

---Whether a function that is on both sides grew, counting as its own the callees that are new and
---the calls that it has lost. So code that was extracted, inlined or replaced is set against the old.
---@param number integer
---@return boolean
function Blame:has_grown(number)
  if self.net[number] ~= nil then
    return self.net[number]
  end
  local changes, costs = self.changes, self.changes.costs
  local own, callee_series, has_new = costs:series(math.max(number, 1)).self, nil, false
  for run = 1, number == ROOT and #own or 0 do
    own[run] = 0
  end
  for callee, arc in self:callees(number) do
    callee_series = costs:series(callee, callee_series)
    has_new = has_new or not callee_series.in_base
    for run = 1, (not callee_series.in_base or self:is_loss(arc)) and #own or 0 do
      own[run] = own[run] + arc[run]
    end
  end
  local estimate = changes:estimate(own, "self")
  local inclusive = number == ROOT and changes.total.change or changes.inclusive[number]
  self.net[number] = estimate.change > self.allowed
    and (estimate.status == "slower" or not self.needs_proof)
    and (inclusive > self.allowed or not has_new)
  return self.net[number]
end

---Whether a function adds cost. A new one is judged by its nearest caller that is on both sides: of
---several, the one through which most of its cost comes.
---@param number integer
---@param judges table<integer, integer> by new function: that caller, as far as it is known
---@return boolean
function Blame:adds_cost(number, judges)
  local costs, chain = self.changes.costs, {}
  while not judges[number] and number ~= ROOT and not costs:series(number).in_base do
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
  local inclusive, grown, order, seen = self.changes.inclusive, {}, {}, {}
  for number, change in ipairs(inclusive) do
    if change > self.allowed then
      grown[#grown + 1] = number
    end
  end
  -- A cycle is entered where it grew most, as its callers do.
  table.sort(grown, function(a, b)
    return inclusive[a] > inclusive[b] or (inclusive[a] == inclusive[b] and a < b)
  end)
  for _, start in ipairs(grown) do
    local stack = { start } -- a negative number stands for leaving that function
    while stack[1] do
      local number = table.remove(stack)
      if number < 0 then
        order[#order + 1] = -number
      elseif not seen[number] then
        seen[number], stack[#stack + 1] = true, -number
        for callee, arc in self.changes.costs:arcs(number, "callees") do
          local is_all_self = inclusive[callee] == self.changes.self[callee]
          local leads_on = inclusive[callee] > (is_all_self and self.allowed or 0)
          if leads_on and not seen[callee] and self:change(arc) > 0 then
            stack[#stack + 1] = callee
          end
        end
      end
    end
  end
  return order
end

---@param series number[]
---@param figure "self"|"total"
---@param discount number
---@return boolean
function Blame:exceeds(series, figure, discount)
  local estimate = self.changes:estimate(series, figure)
  return estimate.change - discount > self.allowed
    and (not self.needs_proof or (estimate.low or estimate.change) > discount)
end

---@param changes profkit.Changes
---@param allowed number
---@param needs_proof boolean
---@param counts_moved boolean? inclusive cost that came from other callers is growth too
---@return profkit.Finding[]
return function(changes, allowed, needs_proof, counts_moved)
  -- stylua: ignore
  local blame = setmetatable({
    changes = changes, allowed = allowed * (1 + 1e-13), needs_proof = needs_proof,
    findings = {}, covered = {}, explained = {}, moved = {}, lost = {}, net = {},
  }, Blame)
  local costs, judges = changes.costs, {}
  for number, change in ipairs(changes.self) do
    if change > blame.allowed and not changes.was[number] then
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
      local discount = (counts_moved and 0 or blame.moved[number]) + (blame.explained[number] or 0)
      local least = series.estimated and math.abs(changes.total.base) * ESTIMATION_ERROR or 0
      if
        changes.inclusive[number] - discount > math.max(blame.allowed, least)
        and not changes.was[number]
        and blame:exceeds(series.total, "total", discount)
        and (series.in_base or blame:adds_cost(number, judges))
      then
        blame:accuse(number, "total", series.total)
      end
    end
  end
  return blame.findings
end
