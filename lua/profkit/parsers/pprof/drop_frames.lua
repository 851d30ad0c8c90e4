--- Applies a profile's `drop_frames` and `keep_frames` as pprof does: a frame that matches the first
--- and not the second is removed with all that it called, and its caller takes the cost.

local module = (...):match "^(.*)%."
local compile = require(module .. ".regexp")
local pk = require "profkit"

---pprof matches a name without its list of arguments, or PowerPC's leading dot.
---@param name string
---@return string
local function without_arguments(name)
  name = name:gsub("^%.", "")
  for position in name:gmatch "()%(" do
    local at = position --[[@as integer]]
    local is_operator = at > 8 and name:sub(at - 8, at + 1) == "operator()"
    if not (is_operator or name:sub(at, at + 20) == "(anonymous namespace)") then
      return name:sub(1, at - 1)
    end
  end
  return name
end

---Gives the test of a function's name, or nil and why there is none.
---@param message profkit.Protobuf
---@return (fun(name: string): boolean)?, string?
local function name_test(message)
  local drop, keep = message:unpack "7t 8t"
  local drops, keeps = compile(drop), compile(keep or "")
  if not (drops and keeps) then
    local field, expression = "drop_frames", drop
    if drops then
      field, expression = "keep_frames", keep
    end
    local problem = "no frames are dropped, as profkit does not understand the %s expression %s; "
      .. "use --prune and --hide, or apply it with: go tool pprof -proto FILE > pruned.pb.gz"
    return nil, problem:format(field, pk.text.quote(expression))
  end
  local is_dropped = {}
  return function(name)
    if is_dropped[name] == nil then
      local bare = without_arguments(name)
      is_dropped[name] = name ~= "" and drops(bare) and not (keep and keep ~= "" and keeps(bare))
    end
    return is_dropped[name]
  end
end

---What is kept of one location. pprof has several frames in one where calls were inlined.
---@class profkit.PprofLocation
---@field [integer] integer the handles of its frames, outermost first
---@field ends_stack? boolean it has a frame to drop
---@field kept integer how many of its functions come before that frame

---Gives the function from a location's id to what is kept of it.
---@param message profkit.Protobuf
---@param frame fun(id: integer): integer|integer[]
---@param is_dropped fun(name: string): boolean
---@return fun(id: integer): profkit.PprofLocation
local function locations(message, frame, is_dropped)
  local lines_at, name_at = message:lookup("location", "4(1i 2i)"), message:lookup("function", "2t")
  return function(id)
    local handles = frame(id)
    local location = type(handles) == "table" and handles or { handles }
    ---@cast location profkit.PprofLocation
    local lines = { lines_at(id) }
    location.kept = #location
    for i = #lines - 1, 1, -2 do
      if lines[i] ~= 0 and is_dropped(name_at(lines[i]) or "") then
        location.ends_stack, location.kept = true, (#lines - 1 - i) // 2
        break
      end
    end
    return location
  end
end

---Frames are dropped only below the first location that has none to drop.
---@param path profkit.Function[] each stands for a location
---@param location_of table<string, profkit.PprofLocation> by their names
---@return integer[] frames
local function pruned(path, location_of)
  local frames, is_below_kept = {}, false
  for _, stand_in in ipairs(path) do
    local location = location_of[stand_in.name]
    if not location then -- a sample with no stack
      break
    end
    local ends_here = location.ends_stack and is_below_kept
    local count = (location.kept > 0 or ends_here) and location.kept or #location
    table.move(location, 1, count, #frames + 1, frames)
    if ends_here then
      break
    end
    is_below_kept = is_below_kept or not location.ends_stack
  end
  return frames
end

---Does the work of `message:resolve`, less the dropped frames. Where a stack ends depends on the
---frames above, so the samples are first read as stacks of locations.
---@param message profkit.Protobuf
---@param builder profkit.Builder
---@param resolution profkit.Resolution
---@param file_name string
return function(message, builder, resolution, file_name)
  local is_dropped, why_not = name_test(message)
  if not is_dropped then
    builder:warn(file_name .. ": " .. why_not)
    return message:resolve(builder, resolution)
  end
  local by_location <close> = pk.builder { metrics = builder.metrics }
  local location_at, location_of = locations(message, resolution.frame, is_dropped), {}
  message:resolve(by_location, {
    frame = function(id)
      location_of[tostring(id)] = location_at(id)
      return by_location:fn { name = tostring(id) }
    end,
    labels = resolution.labels,
    factors = resolution.factors,
    calls = resolution.calls,
  })
  local profile, problem = by_location:finish()
  if not profile then
    return message:fail(problem --[[@as string]])
  end
  local label_handles = {}
  for sample in profile:samples { frames = true, costs = true, reuse = true } do
    local frames = pruned(sample.frames, location_of)
    local labels = label_handles[sample.labels] or builder:labels(sample.labels)
    label_handles[sample.labels] = labels
    builder:stack(frames, sample.costs, { labels = labels, calls = sample.calls })
  end
  for _, warning in ipairs(profile.warnings) do
    builder:warn(warning)
  end
end
