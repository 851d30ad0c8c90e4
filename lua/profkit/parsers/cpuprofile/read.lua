--- Reads a .cpuprofile, whose parts may come in any order.

local directory = (...):match "^.*%."
local activity = require "profkit.parsers.shared.v8_activity"
local read_tree = require(directory .. "tree")

local MAX_TIME, NS_PER_US = 2 ^ 61, 1000
local LISTS = { samples = true, timeDeltas = true, timestamps = true }

---@class profkit.cpuprofile.File
---@field tree profkit.cpuprofile.Tree
---@field samples? profkit.Column the place of each one's node
---@field timeDeltas? profkit.Column
---@field timestamps? profkit.Column
---@field startTime? number in microseconds, as all times are
---@field endTime? number
---@field is_cut boolean

---@class profkit.cpuprofile.Samples
---@field places profkit.Column of their nodes
---@field costs profkit.Column
---@field counts? profkit.Column how many of V8's samples each stands for, if not one
---@field times? profkit.Column
---@field metric profkit.Metric
---@field is_estimated? boolean

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.cpuprofile.File
local function read_file(input, builder)
  local json <close> = input:scan_json(builder)
  local file, is_nested = {}, false

  local function read_members()
    for key in json:members() do
      if (key == "nodes" or key == "head") and file.tree then
        input:fail "expected one tree of nodes, not two"
      elseif key == "nodes" or key == "head" then
        is_nested = key == "head"
        file.tree = read_tree(json, input, builder, is_nested)
      elseif LISTS[key] and json:kind() ~= "null" then
        local list <close> = json:column()
        file[key] = list:fill(0)
      elseif key == "startTime" or key == "endTime" then
        local time = json:value()
        if time ~= nil and not (type(time) == "number" and math.abs(time) < MAX_TIME) then
          input:fail("expected a time as " .. key)
        end
        file[key] = time
      elseif key == "profile" and json:kind() == "object" then
        read_members() -- as the debugging protocol's Profiler.stop answers
      end
    end
  end

  read_members()
  json:finish()
  file.is_cut = json.is_cut
  if not file.tree or #file.tree.ids == 0 then
    json:miss 'some "nodes"'
  end
  local ids = file.samples
  file.samples = ids and file.tree.ids:find(ids)
  if ids and #file.samples:where() < #ids then
    local _, place = file.samples:fill(0):min()
    if not file.is_cut then
      input:fail(("expected the id of a node as sample %d, not %s"):format(place, ids[place]))
    end
    file.samples = nil -- some lead to nodes that were cut off
  end
  if not (file.samples or file.tree.hits:max()) then
    json:miss '"samples", or nodes with a "hitCount"'
  end
  if is_nested then -- which counts these in seconds
    file.startTime = file.startTime and math.floor(file.startTime * 1e6 + 0.5)
    file.endTime = file.endTime and math.floor(file.endTime * 1e6 + 0.5)
  end
  return file
end

---@param times profkit.Column
---@return number
local function farthest(times)
  return math.max(-1.0 * times:min(), 1.0 * times:max())
end

---If the file gives times, each sample lasts until the next, and the last until the profile ends.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return profkit.cpuprofile.Samples?
local function by_time(file, input)
  local places, deltas, times = file.samples, file.timeDeltas, file.timeDeltas or file.timestamps
  if not (places and times) or #times == 0 or (#places == 0 and (file.is_cut or #times == 1)) then
    return nil
  end
  local start, ending = file.startTime or 0, (file.startTime or not deltas) and file.endTime
  if #times == #places + 1 and not deltas then
    ending = times[#times]
  elseif #times ~= #places and not file.is_cut then
    input:fail(("expected a time for each of %d samples, not %d"):format(#places, #times))
  end
  times = #times > #places and times:slice(1, #places) or times
  -- Integers that overflow would raise, so huge deltas are first added up as floats.
  local may_overflow = farthest(times) * #times + math.abs(start) >= MAX_TIME
  if may_overflow and farthest(deltas and (times * 1.0):sums() + start or times) >= MAX_TIME then
    input:fail "the time of a sample does not fit in 64 bits"
  end
  times = deltas and times:sums() + start or times
  local order = times:order()
  times = times:gather(order)
  local last = times[#times]
  ending = ending and not file.is_cut and math.max(last, math.min(ending, 1 << 61)) or last
  local period = (ending - times[1]) / #times
  return {
    places = places:gather(order),
    costs = times:differences(ending),
    times = math.max(-times[1], ending) < MAX_TIME / NS_PER_US and times or nil,
    metric = { name = "time", unit = "us", kind = "sampled", period = period > 0 and period or nil },
  }
end

---With no times, the profile's length is shared out evenly among its samples: those in the list if it is
---whole, or else those that the nodes count. With no length either, they are only counted.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return profkit.cpuprofile.Samples
local function by_count(file, input)
  local places, counts
  if file.samples and #file.samples > 0 and not (file.is_cut and file.tree.hits:max()) then
    places, counts = file.samples:group()
  else
    places = file.tree.hits:where(function(hits)
      if hits < 0 or hits >= MAX_TIME then
        input:fail(("expected a count of samples as a hitCount, not %s"):format(hits))
      end
      return hits > 0
    end)
    counts = file.tree.hits:gather(places)
  end
  local total, metric = (counts * 1.0):sum(), { name = "time", unit = "us", kind = "sampled" }
  local samples = { places = places, counts = counts, costs = counts, metric = metric }
  local length = file.startTime and file.endTime and file.endTime * 1.0 - file.startTime
  if total > 0 and length and length > 0 and not file.is_cut then
    samples.costs, samples.is_estimated, metric.period =
      counts * length / total, true, length / total
  elseif total > 0 then
    samples.metric = { name = "samples", kind = "sampled", period = 1 }
  end
  return samples
end

---@param input profkit.Input
---@return profkit.Profile? profile
---@return string? message
return function(input)
  local builder <close> = input:builder { metrics = {}, shape = "stacks" }
  local file = read_file(input, builder)
  local tree, samples = file.tree, by_time(file, input) or by_count(file, input)
  builder:metric(samples.metric)
  local nodes, looping = builder:tree(tree.frames, tree.parents)
  if not nodes then
    return nil, ("expected a tree, but node %d of the list is its own ancestor"):format(looping)
  end
  local places, times, costs, lines = samples.places, samples.times, samples.costs, nil
  if builder.keeps_lines and #tree.ticks > 0 and #places > 0 then
    local pieces
    pieces, costs, lines = require(directory .. "lines")(tree, samples)
    places, times = places:gather(pieces), times and times:gather(pieces)
  end
  builder:samples {
    node = nodes:gather(places),
    cost = costs,
    line = lines,
    labels = activity(builder, tree.frames, places, {}),
    time = times,
    unit = "us",
  }
  return builder:finish { self_estimated = samples.is_estimated }
end
