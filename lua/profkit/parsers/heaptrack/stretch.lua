--- A stretch of a heaptrack recording's events, added up by kind of block in two parts: those that
--- lead up to the heap's largest size in it, and the rest.

local pk = require "profkit"

---Columns that are yet to be joined and added up. It owns them.
---@class profkit.heaptrack.Tally
---@field kinds profkit.Column[]
---@field held profkit.Column[] for each kind, the blocks allocated less those freed
---@field events profkit.Column[] and the two added together
---@field room integer how many cells it may gain before it is added up
local Tally = {}
Tally.__index = Tally

local LEAST_ROOM, CELLS_OF_OVERHEAD = 1 << 15, 32

---@param kinds profkit.Column?
---@param held profkit.Column?
---@param events profkit.Column?
---@return profkit.heaptrack.Tally
local function new_tally(kinds, held, events)
  local tally = { kinds = { kinds }, held = { held }, events = { events }, room = LEAST_ROOM }
  return setmetatable(tally, Tally)
end

---@param parts profkit.Column[] which are freed
---@return profkit.Column
local function joined(parts)
  local whole = pk.column(parts)
  for i = 1, #parts do
    local _ <close> = parts[i]
  end
  return whole
end

---@return profkit.Column kinds each once
---@return profkit.Column held
---@return profkit.Column events
function Tally:add_up()
  local all_kinds <close> = joined(self.kinds)
  local all_held <close> = joined(self.held)
  local all_events <close> = joined(self.events)
  local kinds, held, events = all_kinds:group(all_held, all_events)
  self.kinds, self.held, self.events, self.room =
    { kinds }, { held }, { events }, #kinds + LEAST_ROOM
  return kinds, held, events
end

---Adding up only when it has doubled keeps the time linear, and the memory to that of the kinds.
---@param other profkit.heaptrack.Tally
function Tally:take(other)
  for i, kinds in ipairs(other.kinds) do
    table.insert(self.kinds, kinds)
    table.insert(self.held, other.held[i])
    table.insert(self.events, other.events[i])
    self.room = self.room - #kinds - CELLS_OF_OVERHEAD
  end
  if self.room < 0 then
    self:add_up()
  end
end

---@class profkit.heaptrack.Stretch
---@field growth integer bytes
---@field top integer the largest growth on the way
---@field rising profkit.heaptrack.Tally
---@field falling profkit.heaptrack.Tally
local Stretch = {}
Stretch.__index = Stretch

---@return profkit.heaptrack.Stretch
function Stretch.new()
  return setmetatable({ growth = 0, top = 0, rising = new_tally(), falling = new_tally() }, Stretch)
end

---Takes over the stretch that comes next.
---@param later profkit.heaptrack.Stretch
function Stretch:extend(later)
  self.falling:take(later.rising)
  if self.growth + later.top > self.top then
    self.rising:take(self.falling)
    self.top, self.falling = self.growth + later.top, new_tally()
  end
  self.falling:take(later.falling)
  self.growth = self.growth + later.growth
end

---@param kinds profkit.Column of each event
---@param signs profkit.Column 1 if it allocates, and -1 if it frees
---@param sizes profkit.Column
function Stretch:add_events(kinds, signs, sizes)
  local changes <close> = sizes * signs
  local growth <close> = changes:sums()
  local top, place = growth:max()
  local function tally(first, last)
    local own_kinds <close> = kinds:slice(first, last)
    local own_signs <close> = signs:slice(first, last)
    return new_tally(own_kinds:group(own_signs, 1))
  end
  if top and self.growth + top > self.top then
    local rising, falling = tally(1, place), tally(place + 1)
    self:extend { growth = growth[#growth], top = top, rising = rising, falling = falling }
  elseif top then
    self.falling:take(new_tally(kinds:group(signs, 1)))
    self.growth = self.growth + growth[#growth]
  end
end

return Stretch
