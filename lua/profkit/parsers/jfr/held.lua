--- Decides the costs that depend on other events, once a recording has been read. Each function
--- takes the held events of one type, and gives those to charge.

---An event that the scanner did not write.
---@class profkit.jfr.Held
---@field node integer its stack
---@field cost integer
---@field time? integer in ns
---@field duration? integer
---@field meaning profkit.JfrMeaning
---@field chunk integer its number
---@field is_before? boolean its cost arose before the recording

local held = {}

---A first weight is taken to be from before the recording if, at this many times the usual rate of
---allocation, the time since the start would not explain it.
local IMPLAUSIBLE_RATE = 10

---@param events profkit.jfr.Held[]
---@param key_of fun(event: profkit.jfr.Held): number
---@return profkit.jfr.Held[]
local function with_largest(events, key_of)
  local largest, kept = -math.huge, {}
  for _, event in ipairs(events) do
    local key = key_of(event)
    if key > largest then
      largest, kept = key, { event }
    elseif key == largest then
      kept[#kept + 1] = event
    end
  end
  return kept
end

---Each dump lists the objects that are still alive, all with one time.
---@param events profkit.jfr.Held[]
---@return profkit.jfr.Held[]
function held.last_list(events)
  return with_largest(events, function(event)
    return event.time or 0
  end)
end

---Likewise, where each chunk has a list, and an object has the time when it was allocated.
---@param events profkit.jfr.Held[]
---@return profkit.jfr.Held[]
function held.last_chunk(events)
  return with_largest(events, function(event)
    return event.chunk
  end)
end

---The bytes allocated in a ns, without the early first weights, which are the ones in doubt.
---@param events profkit.jfr.Held[]
---@param recording profkit.jfr.Recording
---@param written number
---@return number
local function usual_rate(events, recording, written)
  local length = 1.0
  for _, event in ipairs(events) do
    length = math.max(length, (event.time or 0) - 1.0 * recording.start)
  end
  length = math.max(length, 1.0 * recording.ends - recording.start)
  for _, event in ipairs(events) do
    written = written + ((event.time or 0) - 1.0 * recording.start > length / 2 and event.cost or 0)
  end
  return written / length
end

---A thread's first allocation sample weighs all that it allocated since it began (JDK-8307488). The
---events are each thread's first in each chunk.
---@param events profkit.jfr.Held[]
---@param recording profkit.jfr.Recording
---@param written number the cost of the type's other events
---@return profkit.jfr.Held[]
function held.first_weights(events, recording, written)
  for _, event in ipairs(events) do
    if event.meaning.thread_name == "main" and recording.parents[event.meaning.thread_id] == 0 then
      return events -- the recording began with the JVM
    end
  end
  local rate, is_seen = usual_rate(events, recording, written), {}
  for _, event in ipairs(events) do
    local thread = event.meaning.thread_id
    if is_seen[thread] then
      event.is_before = false
    elseif recording.lists_threads and not event.meaning.is_virtual then
      event.is_before = not recording.parents[thread]
    else -- A virtual thread has the weight of whichever thread carries it.
      local elapsed = (event.time or math.huge) - 1.0 * recording.start
      event.is_before = rate > 0 and event.cost > IMPLAUSIBLE_RATE * rate * elapsed
    end
    is_seen[thread] = true
  end
  return events
end

return held
