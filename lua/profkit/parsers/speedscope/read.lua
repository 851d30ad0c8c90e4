--- Reads a speedscope file. Its frames may come last, so stacks are kept as paths of their indexes.

local pk = require "profkit"

---@class profkit.speedscope.Profile
---@field name any
---@field type any
---@field unit any
---@field start integer the byte where it starts
---@field costs table<integer, number> by path
---@field weight? number that of its first sample
---@field steps? profkit.speedscope.Steps

---What ran, in order, with no gaps.
---@class profkit.speedscope.Steps
---@field start any
---@field paths (integer|false)[] false where nothing ran
---@field costs number[]

---Path 0 is empty; any other is `parents[path]`, a smaller one, and then frame `leaves[path]`.
---@class profkit.speedscope.File
---@field profiles profkit.speedscope.Profile[]
---@field parents integer[]
---@field leaves integer[]
---@field frames? table[]
---@field exporter any
---@field name any
---@field is_cut boolean

local FRAME_LIMIT = 1 << 31
local PROFILE_VALUES = { name = true, type = true, unit = true, startValue = true, endValue = true }

---@param index any
---@return integer?
local function as_index(index)
  index = math.type(index) and math.tointeger(index)
  return index and index >= 0 and index < FRAME_LIMIT and index or nil
end

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.speedscope.File
return function(input, builder)
  local json <close> = input:scan_json(builder)
  local parents, leaves, paths = {}, {}, {}
  local file = { profiles = {}, parents = parents, leaves = leaves }

  local function extend(parent, frame)
    local key = parent * FRAME_LIMIT + frame
    local path = paths[key]
    if not path then
      path = #parents + 1
      paths[key], parents[path], leaves[path] = path, parent, frame
    end
    return path
  end

  local function charge(costs, path, cost)
    local before = costs[path] or 0
    costs[path] = before + cost
    if (costs[path] < before) ~= (cost < 0) and math.type(costs[path]) == "integer" then
      input:fail "a sum of costs does not fit in 64 bits"
    end
  end

  -- Neighbouring samples tend to share a long prefix, which need not be looked up.
  local last_stack, last_paths = {}, { [0] = 0 }

  local function read_stack(stack)
    if type(stack) ~= "table" or (#stack == 0 and next(json:record())) then
      json:reject "a list of frame indexes"
    end
    local first = 1
    while stack[first] and stack[first] == last_stack[first] do
      first = first + 1
    end
    for i = first, #stack do
      local frame = as_index(stack[i]) or json:reject "a list of frame indexes"
      last_paths[i] = extend(last_paths[i - 1], frame)
    end
    last_stack = stack
    return last_paths[#stack]
  end

  local function read_samples()
    local samples = {}
    for path in json:records { read = read_stack } do
      samples[#samples + 1] = path
    end
    return samples
  end

  ---Gives the path that is left open, and the time of the last event.
  local function read_events(profile)
    local costs, path, now = profile.costs, 0, nil
    local step_paths, step_costs, count = {}, {}, 0
    profile.steps = builder.keeps_time and { paths = step_paths, costs = step_costs } or nil
    for event, at, frame in json:records { numbers = { "at", "frame" }, keep = { "type" } } do
      local kind = type(event) == "table" and event.type
      if not (at and as_index(frame) and (kind == "O" or kind == "C")) then
        json:reject 'an event with a type of "O" or "C", a frame and a time'
      elseif now and (at < now or at - now < 0) then
        json:reject("an event at " .. pk.units.exact(now) .. " or later")
      elseif kind == "C" and leaves[path] ~= frame then
        json:reject(path > 0 and "the closing of frame " .. leaves[path] or "a frame to be opened")
      end
      if path > 0 then
        charge(costs, path, at - now)
      end
      if profile.steps and not now then
        profile.steps.start = at
      elseif profile.steps and (at > now or path > 0) then
        count = count + 1
        step_paths[count], step_costs[count] = path > 0 and path, at - now
      end
      path, now = kind == "O" and extend(path, frame) or parents[path], at
    end
    return path, now
  end

  local function read_profile()
    local profile = { start = select(2, input:position()), costs = {} }
    local costs, samples, weights, open, now = profile.costs, nil, nil, nil, nil
    for key in json:members() do
      if key == "samples" then
        samples = read_samples()
      elseif key == "weights" then
        weights = json:column():fill(0):list()
      elseif key == "events" then
        open, now = read_events(profile)
      elseif PROFILE_VALUES[key] then
        profile[key] = json:value()
      end
    end
    if not (json.is_cut or open or (samples and weights and #samples == #weights)) then
      input:fail("expected a profile with events, or samples and as many weights", profile.start)
    end
    if samples and weights then
      for i = 1, math.min(#samples, #weights) do
        charge(costs, samples[i], weights[i])
      end
      profile.steps = nil
      if builder.keeps_time and not open then
        profile.steps = { start = profile.startValue or 0, paths = samples, costs = weights }
      end
    end
    if open and open > 0 and not json.is_cut then
      local ending = math.type(profile.endValue) and math.max(profile.endValue, now) or now
      charge(costs, open, ending - now)
      if profile.steps then
        table.insert(profile.steps.paths, open)
        table.insert(profile.steps.costs, ending - now)
      end
      builder:warn(input:locate("frames left open count until their profile's end", profile.start))
    end
    profile.weight = weights and weights[1]
    return profile
  end

  local function read_frames()
    local frames = {}
    for frame in json:records { keep = { "name", "file", "line", "col" } } do
      if type(frame) ~= "table" or type(frame.name) ~= "string" then
        json:reject "a frame with a name"
      end
      frames[#frames + 1] = frame
    end
    return frames
  end

  local has_profiles = false
  for key in json:members() do
    if key == "profiles" then
      has_profiles = true
      for _ in json:elements() do
        file.profiles[#file.profiles + 1] = read_profile()
      end
    elseif key == "shared" then
      for inner in json:members() do
        file.frames = inner == "frames" and read_frames() or file.frames
      end
    elseif key == "profkit" and json:kind() == "array" then
      for _ in json:elements() do
        builder:note(tostring(json:value()))
      end
    elseif key == "exporter" or key == "name" then
      file[key] = json:value()
    end
  end
  json:finish()
  file.is_cut = json.is_cut
  if not (has_profiles and file.frames) then
    json:miss(has_profiles and '"shared", with its "frames"' or '"profiles"')
  end
  return file
end
