--- What each stack of a heaptrack recording has allocated and holds. The parser only counts events,
--- and has those counts applied here when the heap has peaked or the clock ticks.

---`held_at_peak` is saved only when `held` is about to change, so a new peak costs nothing. Until
---then `peak` is an older one, and `held` is what it held at the newest.
---@class profkit.heaptrack.Site
---@field node integer
---@field held integer bytes
---@field held_at_peak integer
---@field peak integer the size of the whole heap then
---@field allocated integer bytes, since they were last charged
---@field allocations integer

---An event is odd if it allocates a kind of block, and the next number if it frees one.
---@class profkit.heaptrack.Sites: { [integer]: profkit.heaptrack.Site }
---@field changes integer[] by event, the bytes that it adds to the heap
---@field counts integer[] by event, how often it has happened since counts were last applied
---@field counted integer[] the events whose count is not 0
---@field peak integer the largest heap among the events that have been applied
---@field private builder profkit.Builder
---@field private by_event profkit.heaptrack.Site[]
---@field private by_node table<integer, profkit.heaptrack.Site>
---@field private active profkit.heaptrack.Site[] those with allocations to charge
local Sites = {}
Sites.__index = Sites

---@param builder profkit.Builder
---@return profkit.heaptrack.Sites
function Sites.new(builder)
  local sites = { builder = builder, peak = 0, changes = {}, counts = {}, counted = {} }
  sites.by_event, sites.by_node, sites.active = {}, {}, {}
  return setmetatable(sites, Sites)
end

---@param size integer
---@param node integer
function Sites:add_kind(size, node)
  local site, event = self.by_node[node], #self.changes + 1
  if not site then
    site = { node = node, held = 0, held_at_peak = 0, peak = 0, allocated = 0, allocations = 0 }
    self.by_node[node], self[#self + 1] = site, site
  end
  self.changes[event], self.counts[event], self.by_event[event] = size, 0, site
  self.changes[event + 1], self.counts[event + 1], self.by_event[event + 1] = -size, 0, site
end

---@param kind integer from 0, in the order that they were added
---@param is_free boolean
---@return integer? # nil if there is no such kind
function Sites:event(kind, is_free)
  local event = 2 * kind + (is_free and 2 or 1)
  return self.changes[event] and event
end

---@param new_peak integer? the size of the heap, if it has just reached a new peak
function Sites:apply_counts(new_peak)
  local counted, counts, changes, by_event = self.counted, self.counts, self.changes, self.by_event
  local peak = self.peak
  for i = 1, #counted do
    local event = counted[i]
    local site, count = by_event[event], counts[event]
    local bytes = count * changes[event]
    if site.peak ~= peak then
      site.peak, site.held_at_peak = peak, site.held
    end
    site.held = site.held + bytes
    if event & 1 == 1 then
      if site.allocations == 0 then
        table.insert(self.active, site)
      end
      site.allocated, site.allocations = site.allocated + bytes, site.allocations + count
    end
    counted[i], counts[event] = nil, 0
  end
  self.peak = new_peak or peak
end

---Charges what has been allocated between two times in ms.
---@param from integer
---@param to integer
function Sites:charge_allocations(from, to)
  self:apply_counts()
  local when = { time = from * 1e6, duration = (to - from) * 1e6 }
  for _, site in ipairs(self.active) do
    self.builder:charge(site.node, { 0, 0, site.allocated, site.allocations }, when)
    site.allocated, site.allocations = 0, 0
  end
  self.active = {}
end

---Charges what was held at the peak and is held now.
---@return boolean # false if some stack has freed more than it allocated
function Sites:charge_held()
  for _, site in ipairs(self) do
    if site.held < 0 then
      return false
    end
    local at_peak = site.peak == self.peak and site.held_at_peak or site.held
    self.builder:charge(site.node, { at_peak, site.held })
  end
  return true
end

return Sites
