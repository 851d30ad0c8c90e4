--- Frames for a comparison, or for a profile with negative costs, where a frame's total cannot be
--- its width. A stack is as wide as its absolute cost, on the costlier side if there are two, so
--- that nothing cancels out. The widths are made a profile, whose outline gives the frames.

local overlay = require "profkit.reports.shared.overlay"
local pk = require "profkit"

---A profile of the stacks' widths. The `line` of each function there is its index in `functions`.
---@param nodes profkit.OverlayNode[]
---@return profkit.Profile
---@return profkit.Function[] functions
local function width_profile(nodes)
  local builder, functions, handles = pk.builder(), {}, {}
  for _, node in ipairs(nodes) do
    local fn = node.fn
    if not handles[fn] then
      functions[#functions + 1] = fn
      handles[fn] = builder:fn { name = fn.name, line = #functions }
    end
    handles[node] = builder:node(handles[node.parent], handles[fn])
    builder:charge(handles[node], math.max(math.abs(node.new + 0.0), math.abs(node.base + 0.0)))
  end
  return assert(builder:finish()), functions
end

---Sets each frame's `self`, `total` and `base`: a stack's costs go to the deepest of its frames that
---is drawn, and from there to that frame's ancestors.
---@param frames profkit.Frames
---@param nodes profkit.OverlayNode[]
---@param inverted boolean?
local function add_costs(frames, nodes, inverted)
  local own, total, base, parent, children, path = {}, {}, {}, {}, {}, {}
  for i = 0, frames.count do
    local depth = frames.depth[i]
    own[i], total[i], base[i], children[i] = 0, 0, 0, {}
    path[depth] = i
    if i > 0 then
      parent[i] = path[depth - 1]
      children[parent[i]][frames.fn[i]] = i
    end
  end
  local frame_of, is_cut = {}, {}
  for _, node in ipairs(nodes) do
    local frame = 0
    if inverted then
      local caller = (node.new ~= 0 or node.base ~= 0) and node or nil
      while caller and children[frame][caller.fn] do
        frame, caller = children[frame][caller.fn], caller.parent
      end
    else
      frame = frame_of[node.parent] or 0
      is_cut[node] = is_cut[node.parent] or not children[frame][node.fn]
      if not is_cut[node] then
        frame = children[frame][node.fn]
        own[frame] = node.new
      end
      frame_of[node] = frame
    end
    total[frame], base[frame] = total[frame] + node.new, base[frame] + node.base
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
  local nodes = overlay(profile, options.base)
  local widths, functions = width_profile(nodes)
  local frames = outline(widths, options)
  for i = 1, frames.count do
    frames.fn[i] = functions[frames.fn[i].line]
  end
  add_costs(frames, nodes, options.inverted)
  frames.base = options.base and frames.base
  frames.estimated = profile:as_stacks().estimated
    or (options.base or profile):as_stacks().estimated
  for _, node in ipairs(nodes) do
    frames.signed = frames.signed or node.new < 0 or node.base < 0
  end
  return frames
end
