--- Frames for a comparison, or for a profile with negative costs, where a frame's total cannot be
--- its width. A stack is as wide as its absolute cost, on the costlier side if there are two, so
--- that nothing cancels out. The widths are made a profile, whose outline gives the frames.

local pk = require "profkit"

---A profile of the stacks' widths. The `line` of each function there is its number in the overlay.
---@param tree profkit.Overlay
---@return profkit.Profile
local function width_profile(tree)
  local builder, widths = pk.builder(), {}
  local frames = pk.column(tree.fn):map(function(number)
    return builder:fn { name = tree.functions[number].name, line = number }
  end)
  for node, new in ipairs(tree.new) do
    widths[node] = math.max(math.abs(new + 0.0), math.abs(tree.base[node] + 0.0))
  end
  builder:samples { node = builder:tree(frames, pk.column(tree.parent)), cost = pk.column(widths) }
  return assert(builder:finish())
end

---Sets each frame's `self`, `total` and `base`: a stack's costs go to the deepest of its frames that
---is drawn, and from there to that frame's ancestors.
---@param frames profkit.Frames
---@param tree profkit.Overlay
---@param inverted boolean?
local function add_costs(frames, tree, inverted)
  local own, total, base, parent, children, path = {}, {}, {}, {}, {}, {}
  for i = 0, frames.count do
    local depth = frames.depth[i]
    own[i], total[i], base[i], children[i] = 0, 0, 0, {}
    path[depth] = i
    if i > 0 then
      parent[i] = path[depth - 1]
      children[parent[i]][frames.fn[i].line] = i
    end
  end
  local frame_of, is_cut = {}, {}
  for node, fn in ipairs(tree.fn) do
    local frame, above, new = 0, tree.parent[node], tree.new[node]
    if inverted then
      local caller = (new ~= 0 or tree.base[node] ~= 0) and node or 0
      while children[frame][tree.fn[caller]] do
        frame, caller = children[frame][tree.fn[caller]], tree.parent[caller]
      end
    else
      frame = frame_of[above] or 0
      is_cut[node] = is_cut[above] or not children[frame][fn]
      if not is_cut[node] then
        frame = children[frame][fn]
        own[frame] = new
      end
      frame_of[node] = frame
    end
    total[frame], base[frame] = total[frame] + new, base[frame] + tree.base[node]
    frames.signed = frames.signed or new < 0 or tree.base[node] < 0
  end
  for i = frames.count, 1, -1 do
    total[parent[i]], base[parent[i]] = total[parent[i]] + total[i], base[parent[i]] + base[i]
  end
  frames.self, frames.total, frames.base = own, total, base
end

---@param profile profkit.Profile
---@param options profkit.FramesOptions
---@param outline fun(profile: profkit.Profile, options: profkit.FramesOptions): profkit.Frames
---@return profkit.Frames
return function(profile, options, outline)
  local tree = pk.overlay(profile, options.base)
  local frames = outline(width_profile(tree), options)
  add_costs(frames, tree, options.inverted)
  for i = 1, frames.count do
    frames.fn[i] = tree.functions[frames.fn[i].line]
  end
  frames.base = options.base and frames.base
  frames.estimated = profile:as_stacks().estimated
    or (options.base or profile):as_stacks().estimated
  return frames
end
