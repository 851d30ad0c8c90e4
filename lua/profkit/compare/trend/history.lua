--- The costs of functions and calls in every run of every version. Versions are added one at a time,
--- each matched with the one before as `diff` would, and their profiles are not kept.
---
--- A track is one cost through time: a function's self or inclusive cost, or that of the calls from one
--- function to another. Most never matter, so a track is stored run by run only from the version in
--- which it first reaches a floor. For the runs before that, it has just its mean.

local Changes = require "profkit.compare.changes"
local Costs = require "profkit.compare.costs"
local find_renames = require "profkit.compare.renames"
local identity = require "profkit.base.identity"
local stable_name = require "profkit.compare.stable_name"
local util = require "profkit.base.util"

local abs, pack, unpack = math.abs, string.pack, string.unpack

---@class profkit.Track
---@field sum number of its costs before it was stored
---@field first? integer the first run for which it is stored
---@field slot? integer its place in each of those runs' strings

---A function, through all its moves and renames.
---@class profkit.Lineage
---@field fn profkit.Function as it was last seen
---@field first integer the first version that has it
---@field last integer
---@field self profkit.Track
---@field total profkit.Track
---@field has_total boolean
---@field estimated? boolean
---@field self_estimated? boolean
---@field was? string its name before the last rename
---@field number? integer its place in `functions`
---@field callers? table<integer, profkit.Track> by number; only for those in `functions`
---@field callees? table<integer, profkit.Track>

---@class profkit.History
---@field functions profkit.Lineage[] those that ever reached the floor
---@field totals number[] by run
---@field ends integer[] the last run of each version
---@field private floor number as a share of a version's total
---@field private stored string[] by run: a double for each slot
---@field private slots integer
---@field private previous { runs: profkit.Profile[], factors: number[], lineages: table<string, profkit.Lineage> }
---@field private by_name table<string, profkit.Lineage> finds a function that the last version's samples missed
local History = {}
History.__index = History

---@param floor number
---@return profkit.History
function History.new(floor)
  -- stylua: ignore
  return setmetatable({
    functions = {}, totals = {}, ends = {}, floor = floor, stored = {}, slots = 0,
    previous = { runs = {}, factors = {}, lineages = {} }, by_name = {},
  }, History)
end

---@param fn profkit.Function
---@return string
local function name_key(fn)
  local name, place = stable_name(fn.name)
  return name .. "\0" .. (fn.file or place and place.file or ""):match "[^/\\]*$"
end

---Matches a version's functions with those of the version before.
---@private
---@param runs profkit.Profile[]
---@param factors number[]
---@param sampling profkit.Sampling
---@return profkit.Costs costs whose base is the version before
---@return table<integer, profkit.Lineage> lineages by the number of each function of this version
function History:match(runs, factors, sampling)
  local previous, version = self.previous, #self.ends + 1
  local base = #previous.runs
  local costs =
    Costs.new(util.joined(previous.runs, runs), base, util.joined(previous.factors, factors))
  local was = {}
  if base > 0 then
    local changes = Changes.new(costs, sampling)
    find_renames(changes)
    was = changes.was
  end
  local lineages, by_identity, unmatched, series = {}, {}, {}, nil
  local function continue(lineage, number, fn)
    lineage.fn, lineage.last, lineage.was = fn, version, was[number] or lineage.was
    lineages[number], by_identity[identity(fn)] = lineage, lineage
  end
  for number = 1, costs.count do
    series = costs:series(number, series)
    local lineage = series.in_base
      and series.in_new
      and previous.lineages[identity(costs:record(number, base))]
    if lineage and lineage.last < version then
      continue(lineage, number, costs:record(number))
    elseif series.in_new then
      unmatched[#unmatched + 1] = number
    end
  end
  for number in pairs(was) do
    if lineages[number] then
      self.by_name[name_key(lineages[number].fn)] = lineages[number]
    end
  end
  for _, number in ipairs(unmatched) do
    local fn = costs:record(number)
    local key = name_key(fn)
    if not self.by_name[key] or self.by_name[key].last == version then
      -- stylua: ignore
      self.by_name[key] = {
        fn = fn, first = version, last = version, has_total = true,
        self = { sum = 0.0 }, total = { sum = 0.0 },
      }
    end
    continue(self.by_name[key], number, fn)
  end
  local kept = table.move(costs.runs, base + 1, #costs.runs, 1, {})
  self.previous = { runs = kept, factors = factors, lineages = by_identity }
  return costs, lineages
end

---Adds the next version.
---@param runs profkit.Profile[] in one metric
---@param factors number[] that bring them to one unit
---@param sampling profkit.Sampling
function History:add(runs, factors, sampling)
  local costs, lineages = self:match(runs, factors, sampling)
  local base, before, values, floor = costs.base, #self.totals, {}, math.huge
  for run = 1, #runs do
    values[run], self.totals[before + run] = {}, costs.totals[base + run] * 1.0
    floor = math.min(floor, abs(self.totals[before + run]) * self.floor)
  end
  local function reaches_floor(series)
    for run = base + 1, #series do
      if abs(series[run]) >= floor and series[run] ~= 0 then
        return true
      end
    end
  end
  local function note(track, series, is_wanted)
    if is_wanted and not track.slot then
      self.slots = self.slots + 1
      track.slot, track.first = self.slots, before + 1
    end
    for run = 1, #runs do
      if track.slot then
        values[run][track.slot] = series[base + run]
      else
        track.sum = track.sum + series[base + run]
      end
    end
  end

  local series
  for number = 1, costs.count do
    local lineage = lineages[number]
    if lineage then
      series = costs:series(number, series)
      if not lineage.number and (reaches_floor(series.self) or reaches_floor(series.total)) then
        table.insert(self.functions, lineage)
        lineage.number, lineage.callers, lineage.callees = #self.functions, {}, {}
      end
      lineage.has_total = lineage.has_total and series.has_total
      lineage.estimated = lineage.estimated or series.estimated or nil
      lineage.self_estimated = lineage.self_estimated or series.self_estimated or nil
      note(lineage.self, series.self, lineage.number)
      note(lineage.total, series.total, lineage.number)
    end
  end
  for number = 1, costs.count do
    local caller = lineages[number]
    if caller and caller.number then
      for other, arc in costs:arcs(number, "callees") do
        local callee = lineages[other]
        if callee and callee.number then
          local track = caller.callees[callee.number] or { sum = 0.0 }
          caller.callees[callee.number], callee.callers[caller.number] = track, track
          note(track, arc, reaches_floor(arc))
        end
      end
    end
  end
  for run, by_slot in ipairs(values) do
    for slot = 1, self.slots do
      by_slot[slot] = pack("d", by_slot[slot] or 0)
    end
    self.stored[before + run] = table.concat(by_slot)
  end
  table.insert(self.ends, #self.totals)
end

---Adds a track's costs in some versions to a list.
---@param track profkit.Track
---@param first integer
---@param last integer
---@param series number[]
---@return number[] series
function History:read(track, first, last, series)
  local start = track.first or #self.totals + 1
  local at, mean = #series, track.sum / math.max(start - 1, 1)
  for run = (self.ends[first - 1] or 0) + 1, self.ends[last] do
    at = at + 1
    series[at] = run < start and mean or unpack("d", self.stored[run], track.slot * 8 - 7)
  end
  return series
end

---The mean of each version.
---@param series number[] by run
---@return number[]
function History:means(series)
  local means, first = {}, 1
  for version, last in ipairs(self.ends) do
    local sum = 0.0
    for run = first, last do
      sum = sum + series[run]
    end
    means[version], first = sum / (last - first + 1), last + 1
  end
  return means
end

return History
