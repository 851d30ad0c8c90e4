--- Shares the cost of a .cpuprofile's nodes among the lines that V8 counted ticks on. The file does not
--- say which of a node's samples fell on which line. So all samples are laid end to end, node by node,
--- and cut where one line's share ends and the next begins.

local call_frames = require "profkit.parsers.shared.call_frames"
local pk = require "profkit"

local GOLDEN_RATIO = (1 + 5 ^ 0.5) / 2

---@param number number
---@return number?
local function positive(number)
  return number > 0 and number or nil
end

---For each of `keys`, the sum of the amounts beside it in `places`.
---@param keys profkit.Column
---@param places profkit.Column
---@param amounts profkit.Column
---@return profkit.Column
local function sums_for(keys, places, amounts)
  local distinct, sums = places:group(amounts)
  return sums:gather(distinct:find(keys)):fill(0)
end

---Where each of some lengths starts, if they are laid end to end.
---@param lengths profkit.Column
---@return profkit.Column
local function starts_of(lengths)
  return lengths:sums() - lengths
end

---The shares of each node that has samples, node by node. V8 may take more samples than it counts ticks:
---that share comes last, and has no line.
---@param tree profkit.cpuprofile.Tree
---@param samples profkit.cpuprofile.Samples
---@return profkit.Column places
---@return profkit.Column lines
---@return profkit.Column offsets where each starts within its node's cost
local function shares_of(tree, samples)
  local owners, ticks =
    tree.lines.places, tree.ticks:map(function(count)
      return count < 1 << 31 and positive(count)
    end)
  local first_lines = tree.frames:gather(owners):map(function(frame)
    return tree.first_lines[frame] or 1
  end)
  local lines = call_frames.own_lines(tree.lines.values, first_lines)
  local own = (ticks * 0 + lines + samples.places:find(owners)):where()
  local sampled, costs, counts =
    samples.places:group(samples.costs, samples.counts or samples.places * 0 + 1)
  local counted = sums_for(sampled, owners, ticks)
  local all = counted + (counts - counted):map(positive):fill(0)
  owners, ticks = owners:gather(own), ticks:gather(own)
  local rest = (all - sums_for(sampled, owners, ticks)):map(positive)

  local places = pk.column { owners, sampled:gather(rest:where()) }
  local order = places:order()
  places = places:gather(order)
  local before = starts_of(pk.column({ ticks, rest:gather(rest:where()) }):gather(order))
  local node = sampled:find(places)
  local offsets = costs:gather(node)
    * 1.0
    * (before - before:gather(places:find(places)))
    / all:gather(node)
  if math.type(costs[1]) == "integer" then -- whole costs stay whole
    offsets = offsets:map(function(offset)
      return math.floor(offset + 0.5)
    end)
  end
  return places, pk.column({ lines:gather(own), pk.column({}, #rest) }):gather(order), offsets
end

---Gives each line exactly its share, in samples from all over its node's time.
---@param tree profkit.cpuprofile.Tree
---@param samples profkit.cpuprofile.Samples
---@return profkit.Column pieces the place of the sample that each is cut from, in order
---@return profkit.Column costs
---@return profkit.Column lines
return function(tree, samples)
  local places, lines, offsets = shares_of(tree, samples)
  local scatter = pk.range(#samples.places):map(function(rank)
    return rank * GOLDEN_RATIO % 1
  end)
  local laid = samples.places:order()
  laid = laid:gather((samples.places:gather(laid) + scatter):order())
  local laid_places, costs = samples.places:gather(laid), samples.costs:gather(laid)
  local starts = starts_of(costs)

  -- Cuts that fall together go by node, and then a share's before a sample's.
  local cuts = pk.column { starts:gather(laid_places:find(places)) + offsets, starts }
  local by_node = pk.column({ places, laid_places }):order()
  local order = by_node:gather(cuts:gather(by_node):order())
  local starts_sample = pk.column({ 0, 1 }):spread(pk.column { #places, #laid }):gather(order)
  local lengths = cuts:gather(order):differences(costs:sum())
  local kept = (lengths + starts_sample):where(positive)
  local pieces = laid:gather(starts_sample:sums():gather(kept))
  kept = kept:gather(pieces:order())
  return pieces:gather(pieces:order()),
    lengths:gather(kept),
    lines:gather((1 - starts_sample):sums():gather(kept))
end
