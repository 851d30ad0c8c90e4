--- What each type of event costs, and what it is labelled with.

local pk = require "profkit"

---The events that stand for more than themselves: the field with the cost, if that is not 1.
---Those with a rank can be the current metric, lowest first.
-- stylua: ignore
local SAMPLES = {
  ["jdk.ExecutionSample"] = { rank = 1 },
  ["jdk.CPUTimeSample"] = { rank = 2, weight = "samplingPeriod", unit = "ns" },
  ["profiler.WallClockSample"] = { rank = 3, weight = "samples" },
  ["jdk.ObjectAllocationSample"] = { rank = 4, weight = "weight", unit = "bytes" },
  ["jdk.ObjectAllocationInNewTLAB"] = { rank = 5, weight = "tlabSize", unit = "bytes" },
  ["jdk.ObjectAllocationOutsideTLAB"] = { rank = 6, weight = "allocationSize", unit = "bytes" },
  ["profiler.Malloc"] = { rank = 7, weight = "size", unit = "bytes" },
  ["profiler.LiveObject"] = { rank = 8, weight = "allocationSize", unit = "bytes" },
  ["jdk.OldObjectSample"] = { rank = 9, weight = "objectSize", unit = "bytes" },
  ["jdk.NativeMethodSample"] = { rank = 10 },
}
local UNRANKED = { rank = math.huge }

---The events that tell of others that were lost.
local LOSSES = {
  ["jdk.CPUTimeSamplesLost"] = { weight = "lostSamples", what = "samples of jdk.CPUTimeSample" },
  ["jdk.DataLoss"] = { weight = "amount", what = "bytes of events" },
}

local CLASS_FIELDS = { "objectClass", "monitorClass", "parkedClass", "thrownClass", "loadedClass" }

---@param event profkit.JfrType
---@return table<string, string>
local function roles(event)
  local fields = event.fields
  local names = {
    time = "startTime",
    duration = fields.timeSpan and "timeSpan" or "duration",
    weight = (SAMPLES[event.name] or LOSSES[event.name] or UNRANKED).weight,
    stack = "stackTrace",
    thread = fields.sampledThread and "sampledThread" or "eventThread",
    detail = SAMPLES[event.name] and "state",
  }
  for _, name in ipairs(CLASS_FIELDS) do
    names.detail = fields[name] and name or names.detail
  end
  return names
end

---Every event that a program defines has a duration, so one that is always 0 means nothing.
---@param event profkit.JfrType
---@param found profkit.JfrFindings
---@return profkit.Metric? metric
---@return string? role that of the field with the cost
local function define_metric(event, found)
  local sample = SAMPLES[event.name]
  if sample and sample.weight and event.roles.weight then
    local period = not sample.unit and 1 or nil
    return { name = event.name, unit = sample.unit, kind = "sampled", period = period }, "weight"
  elseif sample then
    return { name = event.name, kind = "sampled", period = 1 }
  elseif found.has_stack and found.has_duration then
    return { name = event.name, unit = "ns" }, "duration"
  elseif found.has_stack then
    return { name = event.name }
  end
end

---@class profkit.jfr.Tally
---@field name string
---@field place integer of its metric
---@field role? string that of the field with its cost
---@field count integer
---@field weight number
---@field truncated integer
---@field unresolved integer

---@param a profkit.jfr.Tally
---@param b profkit.jfr.Tally
---@return boolean
local function is_shown_before(a, b)
  local a_rank, b_rank = (SAMPLES[a.name] or UNRANKED).rank, (SAMPLES[b.name] or UNRANKED).rank
  if a_rank ~= b_rank then
    return a_rank < b_rank
  elseif a.count ~= b.count then
    return a.count > b.count
  end
  return a.place < b.place
end

---@param tallies profkit.jfr.Tally[]
---@param field string
---@return string? # such as `3 of 90 jdk.ExecutionSample, 1 of 2 jdk.ThreadPark`
local function list_counts(tallies, field)
  local parts = {}
  for _, tally in ipairs(tallies) do
    if tally[field] > 0 then
      local part, whole = pk.units.count(tally[field]), pk.units.count(tally.count)
      parts[#parts + 1] = ("%s of %s %s"):format(part, whole, pk.text.printable(tally.name))
    end
  end
  if #parts > 3 then
    return table.concat(parts, ", ", 1, 3) .. ", and others"
  end
  return parts[1] and table.concat(parts, ", ")
end

---@param warn fun(message: string)
---@param tallies profkit.jfr.Tally[]
---@param lost table<string, number> by the event that told of it
local function warn_of_gaps(warn, tallies, lost)
  local truncated, unresolved =
    list_counts(tallies, "truncated"), list_counts(tallies, "unresolved")
  if truncated then
    local advice = "record with -XX:FlightRecorderOptions:stackdepth=2048"
    warn(("the outermost frames are missing in %s; %s"):format(truncated, advice))
  end
  if unresolved then
    warn("the file lacks the stacks of " .. unresolved)
  end
  for _, name in ipairs { "jdk.CPUTimeSamplesLost", "jdk.DataLoss" } do
    if (lost[name] or 0) > 0 then
      warn(("the JVM lost %s %s"):format(pk.units.count(lost[name]), LOSSES[name].what))
    end
  end
end

---@param input profkit.Input
---@param names { class: (fun(class: string): string), methods: fun(): fun(method: profkit.JfrText): table }
---@return profkit.Profile?
---@return string?
return function(input, names)
  local builder <close> = pk.builder { metrics = {}, shape = "stacks" }
  local tallies, by_name, lost = {}, {}, {}
  local record_of = names.methods()

  local function choose_metric(event, found)
    local tally = by_name[event.name]
    if not tally then
      local metric, role = define_metric(event, found)
      if not metric then
        return nil
      end
      tally =
        { name = event.name, role = role, count = 0, weight = 0, truncated = 0, unresolved = 0 }
      tally.place = builder:metric(metric)
      by_name[event.name], tallies[tally.place] = tally, tally
    elseif tally.role and not event.roles[tally.role] then
      local message = "the chunks disagree on the fields of %s; split them with: jfr disassemble"
      input:fail(message:format(pk.text.quote(event.name)))
    end
    return tally.place, tally.role
  end

  local is_whole = input:_scan_jfr(builder, {
    roles = roles,
    metric = choose_metric,
    method = function(method)
      return builder:fn(record_of(method))
    end,
    labels = function(event, thread, detail)
      local name = thread "javaName" or thread "osName"
      local labels = { thread = name == "" and "(unnamed)" or name }
      if event.roles.detail and event.roles.detail.name == "state" then
        labels.state = detail()
      else
        local class = detail "name"
        labels.class = class and names.class(class)
      end
      return labels
    end,
    done = function(event, found)
      local tally = by_name[event.name]
      if tally then
        tally.count, tally.weight = tally.count + found.count, tally.weight + found.weight
        tally.truncated = tally.truncated + found.truncated
        tally.unresolved = tally.unresolved + found.unresolved
      elseif LOSSES[event.name] then
        lost[event.name] = (lost[event.name] or 0) + found.weight
      end
    end,
  })

  if #tallies == 0 and is_whole then
    return nil, "the recording has no event with a stack; record for longer, with settings=profile"
  elseif #tallies == 0 then
    input:fail "the file is cut off before its first stacks; stop the recording, or use jcmd PID JFR.dump"
  elseif not is_whole and not input:is_cut() then
    builder:cut(input:locate "the file is cut off; only the events up to its last flush were read")
  end
  for place, tally in ipairs(tallies) do
    local metric = builder.metrics[place]
    if metric.kind == "sampled" and not metric.period and tally.weight > 0 then
      metric.period = tally.weight / tally.count -- a comparison needs it for the sampling error
    end
  end
  table.sort(tallies, is_shown_before)
  warn_of_gaps(function(message)
    builder:warn(input.name .. ": " .. message)
  end, tallies, lost)
  return builder:finish { metric = tallies[1].name }
end
