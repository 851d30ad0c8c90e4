--- Warns of what a recording lacks: its end, samples, switches, and the roots of stacks.

local pk = require "profkit"
local wall = require((...):match "^.*%." .. "wall")

-- stylua: ignore
local TRUNCATIONS = {
  { "chain_limit", "at the kernel's limit of frames",
    advice = "without frame pointers, record with --call-graph dwarf; or raise the sysctl kernel.perf_event_max_stack",
    for_record = "compile with -fno-omit-frame-pointer, or raise the sysctl kernel.perf_event_max_stack" },
  { "copy_limit", "where perf's copy of the stack ends", advice = "record with --call-graph dwarf,65528" },
  { "no_rule", "in code that has no unwind information, or whose binary was not found" },
  -- Most programs spend a little time in libraries that were built without them.
  { "no_frame_pointer", "in code without frame pointers, so callers' totals are too low",
    advice = "record with --call-graph dwarf", for_record = "compile with -fno-omit-frame-pointer", notable_share = 0.05 },
}

---@param reader profkit.PerfDataReader at the end of its records
return function(reader)
  local input, builder, header, outcome =
    reader.input, reader.builder, reader.header, reader.scanner:outcome()
  local function warn(message, share, advice, for_record)
    message = advice and input:_with_advice(message, advice, for_record) or message
    builder:warn(input.name .. ": " .. message, share)
  end
  if header.was_killed then
    local message = "%s: perf did not finish this recording, which has no build ids and may lack "
      .. "its last samples"
    builder:cut(message:format(input.name), "maybe")
  elseif (outcome.is_cut or header.lacks_features) and not input:is_cut() then
    builder:cut(input.name .. ": the file is cut off; only its whole records were read")
  end

  local count = outcome.whole
  for _, truncation in ipairs(TRUNCATIONS) do
    count = count + outcome[truncation[1]]
  end
  local lost = math.max(reader.lost_records, reader.lost_samples) -- a loss may be told both ways
  if lost > 0 then
    local all = lost + 0.0 + count
    local message = ("perf lost %s (%s)"):format(
      pk.text.plural(lost, "sample"),
      pk.units.percent(lost, all)
    )
    warn(
      message,
      lost / all,
      "record with a lower -F, or a larger -m",
      "record with a lower --rate"
    )
  end

  if outcome.unpaired > 0 then
    local message = "%s had no partner; in `wall`, the time before each is under %s"
    local switches = outcome.unpaired == 1 and "1 switch" or outcome.unpaired .. " switches"
    warn(message:format(switches, wall.FRAMES[4]))
  end
  if reader.has_wall and lost > 0 then
    warn "switches may be among what was lost, so `wall` may misplace some time"
  end
  local wants_stacks = false
  for _, event in ipairs(header.events) do
    wants_stacks = wants_stacks or wall.use_of(event) == "switch"
  end
  if wants_stacks and outcome.stackless > 0 then
    local message = pk.units.percent(outcome.stackless, outcome.switches)
      .. " of the switches have no stack"
    local advice = "to sample them all, record with -e context-switches/period=1/"
    warn(message, outcome.stackless / outcome.switches, advice)
  end

  for _, truncation in ipairs(TRUNCATIONS) do
    local cut = outcome[truncation[1]]
    if cut > count * (truncation.notable_share or 0) then
      local stacks, share = pk.text.plural(cut, "stack"), pk.units.percent(cut, count)
      local message = ("[truncated] is the root of %s (%s), cut off %s"):format(
        stacks,
        share,
        truncation[2]
      )
      warn(message, cut / count, truncation.advice, truncation.for_record)
    end
  end
end
