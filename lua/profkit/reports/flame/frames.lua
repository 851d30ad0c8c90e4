--- The frames of a flame graph, and what must be said about them.

local pk = require "profkit"

---Lists that are indexed alike, in preorder with the widest child first. Index 0 is the root.
---Children are never wider than their parent.
---@class profkit.Frames
---@field count integer the last index
---@field fn profkit.Function[]
---@field depth table<integer, integer>
---@field self table<integer, number> means nothing if inverted
---@field total table<integer, number>
---@field width table<integer, number> the list `total` itself, unless signs or sides are mixed
---@field base? table<integer, number> the totals of the other side, in a comparison
---@field omitted table<integer, integer> children left out
---@field omitted_cost table<integer, number> their width
---@field estimated boolean
---@field pruned boolean something is left out
---@field notes string[]

---@class profkit.FramesOptions
---@field threshold number in percent
---@field depth? integer
---@field inverted? boolean
---@field base? profkit.Profile the side to compare with

---Whether totals can serve as widths: nothing is negative, and nothing adds up to zero.
---@param outline profkit.Outline
---@return boolean
local function is_positive(outline)
  local self, total, omitted, omitted_cost =
    outline.self, outline.total, outline.omitted, outline.omitted_cost
  for i = 0, outline.count do
    if self[i] < 0 or total[i] <= 0 or (omitted[i] > 0 and omitted_cost[i] <= 0) then
      return false
    end
  end
  return true
end

---@param frames profkit.Frames
---@param options profkit.FramesOptions
---@return string?
local function omission(frames, options)
  local omitted, count, width, too_deep = frames.omitted, 0, 0.0, false
  for i = 0, frames.count do
    if omitted[i] > 0 then
      count, width = count + omitted[i], width + frames.omitted_cost[i]
      too_deep = too_deep or frames.depth[i] == options.depth
    end
  end
  local reasons = { too_deep and ("deeper than %d frames"):format(options.depth) or nil }
  if options.threshold > 0 then
    table.insert(reasons, 1, ("narrower than %s%%"):format(pk.units.count(options.threshold)))
  end
  return count > 0
      and ("Not drawn: %s %s %s (%s of the width). The frames they grow from include them."):format(
        pk.units.count(count),
        count == 1 and "branch" or "branches",
        table.concat(reasons, " or "),
        pk.units.percent(width, frames.width[0])
      )
    or nil
end

---@param frames profkit.Frames
---@return boolean
local function has_negative(frames)
  for i = 0, frames.width ~= frames.total and frames.count or -1 do
    if frames.self[i] < 0 or frames.total[i] < 0 then
      return true
    end
  end
  return false
end

---@param profile profkit.Profile
---@param options profkit.FramesOptions
---@return profkit.Frames
return function(profile, options)
  local outline = not options.base and profile:outline(options --[[@as table]])
  local frames ---@type profkit.Frames
  if outline and is_positive(outline) then
    frames = outline --[[@as profkit.Frames]]
    frames.width = frames.total
  else
    frames = require "profkit.reports.flame.weigh"(profile, options)
  end
  local notes = {}
  notes[#notes + 1] = frames.estimated
      and "These stacks are estimated: the profile records callers and callees, not whole paths."
    or nil
  notes[#notes + 1] = profile.shape == "flat"
      and "This profile is flat: it does not say who called whom."
    or nil
  notes[#notes + 1] = options.base
      and "Each stack is as wide as on its costlier side. Colours show change, noise included."
    or nil
  notes[#notes + 1] = has_negative(frames)
      and "Some costs are negative. Widths add up their sizes; figures keep their signs."
    or nil
  local omitted = omission(frames, options)
  notes[#notes + 1] = omitted
  frames.notes, frames.pruned = notes, omitted ~= nil
  return frames
end
