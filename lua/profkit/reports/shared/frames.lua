--- The frames of a flame graph, and what must be said about them.

local pk = require "profkit"

---An outline in which children are never wider than their parent.
---@class profkit.Frames: profkit.Outline
---@field pruned boolean something is left out
---@field notes string[]

---@class profkit.FramesOptions
---@field threshold number in percent
---@field depth? integer
---@field inverted? boolean
---@field base? profkit.Profile the side to compare with

---A threshold that leaves out only what costs nothing.
local ABOVE_ZERO = 1e-100

local ESTIMATED =
  "These stacks are estimated: the profile records callers and callees, not whole paths."
local COMPARED =
  "Each stack is as wide as on its costlier side. Colours show change, noise included."
local SIGNED = "Some costs are negative. Widths add up their sizes; figures keep their signs."

---@param frames profkit.Frames
---@param options profkit.FramesOptions
---@return string?
local function omission(frames, options)
  local omitted_cost, width, too_deep = frames.omitted_cost, 0.0, false
  for i = 0, frames.count do
    if omitted_cost[i] > 0 then
      width, too_deep = width + omitted_cost[i], too_deep or frames.depth[i] == options.depth
    end
  end
  if width == 0 then
    return nil
  end
  local reasons = { too_deep and ("deeper than %d frames"):format(options.depth) or nil }
  if options.threshold > 0 then
    table.insert(reasons, 1, ("narrower than %s%%"):format(pk.units.count(options.threshold)))
  end
  return ("Not drawn: branches %s (%s of the width). The frames they grow from include them."):format(
    table.concat(reasons, " or "),
    pk.units.percent(width, frames.width[0])
  )
end

---@param profile profkit.Profile
---@param options profkit.FramesOptions
---@return profkit.Frames
return function(profile, options)
  ---@type table
  local frames = profile:outline {
    threshold = math.max(options.threshold, ABOVE_ZERO),
    depth = options.depth,
    inverted = options.inverted,
    base = options.base,
    absolute = true,
  }
  if frames.width[0] == 0 then -- no threshold leaves anything out of a width of 0
    frames.count = 0
  end
  local omitted = omission(frames, options)
  frames.notes, frames.pruned = {}, omitted ~= nil
  local function note_if(condition, note)
    if condition then
      table.insert(frames.notes, note)
    end
  end
  note_if(frames.estimated, ESTIMATED)
  note_if(profile.shape == "flat", "This profile is flat: it does not say who called whom.")
  note_if(options.base, COMPARED)
  note_if(frames.signed, SIGNED)
  note_if(omitted, omitted)
  return frames
end
