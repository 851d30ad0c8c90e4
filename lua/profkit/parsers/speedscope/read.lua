--- Reads a speedscope file. Its frames may come last, so stacks are kept as their indexes.

local pk = require "profkit"

---Its samples, or the steps between its events, each run a stack. The stacks of samples lie end to
---end, with `depths`; those of events are a tree, with `parents`.
---@class profkit.speedscope.Profile
---@field name any
---@field unit any
---@field start integer the byte where it starts
---@field frames? profkit.Column indexes
---@field depths? profkit.Column
---@field parents? profkit.Column
---@field running? profkit.Column the stack of each sample or step
---@field costs profkit.Column absent if the profile is cut off before them
---@field times? profkit.Column of steps
---@field opened? profkit.Column when each entry of the tree began, if time is kept
---@field closed? profkit.Column and ended
---@field startValue any
---@field weight? number that of its first sample

---@class profkit.speedscope.File
---@field profiles profkit.speedscope.Profile[]
---@field frames? table[]
---@field exporter any
---@field name any
---@field is_cut boolean

local PROFILE_VALUES = { name = true, unit = true, startValue = true, endValue = true }

---@param json profkit.JsonScanner
---@param profile profkit.speedscope.Profile
local function read_samples(json, profile)
  local stacks, depths = {}, {}
  local function read(stack) -- once for each distinct one
    local is_sound = type(stack) == "table" and (stack[1] or not next(json:record()))
    for _, index in ipairs(is_sound and stack or {}) do
      is_sound = is_sound and math.type(index)
    end
    stacks[#stacks + 1] = is_sound and pk.column(stack) or json:reject "a list of frame indexes"
    depths[#stacks] = #stack
    return #stacks
  end
  profile.running = json:columns { read = read }
  profile.frames, profile.depths = pk.column(stacks), pk.column(depths)
end

---@param json profkit.JsonScanner
---@param profile profkit.speedscope.Profile
---@param keeps_time boolean
---@return fun(ending: any): boolean # closes what was left open, and tells whether anything was
local function read_events(json, profile, keeps_time)
  local opened, closed = {}, {}
  local frames, parents, running, times, costs = {}, {}, {}, {}, {}
  local open, now = false, nil ---@type integer|false, any
  local function step(to)
    if open then
      running[#running + 1], times[#times + 1], costs[#costs + 1] = open, now, to - now
    end
  end
  for event, at, frame in json:records { numbers = { "at", "frame" }, keep = { "type" } } do
    local kind = type(event) == "table" and event.type
    if not (at and math.type(frame) == "integer" and (kind == "O" or kind == "C")) then
      json:reject 'an event with a type of "O" or "C", a frame and a time'
    elseif now and (at < now or at - now < 0) then
      json:reject("an event at " .. pk.units.exact(now) .. " or later")
    elseif kind == "C" and frames[open] ~= frame then
      json:reject(open and "the closing of frame " .. frames[open] or "a frame to be opened")
    end
    step(at)
    if kind == "O" and (keeps_time or #frames == 0) then -- one is enough for `has_spans`
      opened[#frames + 1], closed[#frames + 1] = at, false
    elseif kind ~= "O" and open and opened[open] then
      closed[open] = at
    end
    if kind == "O" then
      frames[#frames + 1], parents[#frames + 1] = frame, open
    end
    open, now = kind == "O" and #frames or parents[open], at
  end
  return function(ending)
    ending = open and math.type(ending) and math.max(ending, now) or now
    if not json.is_cut then
      step(ending)
    end
    if opened[1] then -- how long a frame was open past a cut is not known
      profile.opened, profile.closed = pk.column(opened), pk.column(closed)
      profile.closed = json.is_cut and profile.closed or profile.closed:fill(ending)
    end
    profile.frames, profile.parents, profile.depths = pk.column(frames), pk.column(parents), nil
    profile.running, profile.times, profile.costs =
      pk.column(running), pk.column(times), pk.column(costs)
    return open and not json.is_cut
  end
end

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.speedscope.File
return function(input, builder)
  local json <close> = input:scan_json(builder)
  local file = { profiles = {} }

  local function read_profile()
    local profile, weights, finish_events = { start = select(2, input:position()) }, nil, nil
    for key in json:members() do
      if key == "samples" then
        read_samples(json, profile)
      elseif key == "weights" then
        weights = json:column():fill(0)
      elseif key == "events" then
        finish_events = read_events(json, profile, builder.keeps_time)
      elseif PROFILE_VALUES[key] then
        profile[key] = json:value()
      end
    end
    if finish_events then
      if finish_events(profile.endValue) then
        builder:warn(
          input:locate("frames left open count until their profile's end", profile.start)
        )
      end
    elseif profile.running and weights and (json.is_cut or #profile.running == #weights) then
      local count = math.min(#profile.running, #weights)
      profile.running, profile.costs = profile.running:slice(1, count), weights:slice(1, count)
    elseif not json.is_cut then
      input:fail("expected a profile with events, or samples and as many weights", profile.start)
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
