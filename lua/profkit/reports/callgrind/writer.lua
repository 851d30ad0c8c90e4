--- Writes the callgrind format. What it has no words for goes in `desc:` lines and `#profkit`
--- comments, which other readers pass over: docs/formats.md lists them.

local module = (...):match "^(.*)%."

local events_of = require(module .. ".events")
local pk = require "profkit"

---Readers end a name at a line break, and trim it.
---@param name string?
---@return string
local function on_one_line(name)
  local function hex(byte)
    return ("\\x%02x"):format(byte:byte())
  end
  return name and name ~= "" and name:gsub("[\0\r\n]", hex):gsub("^%s", hex):gsub("%s$", hex)
    or "???"
end

---@param event profkit.CallgrindEvent
---@return string
local function description(event)
  local metric = event.metric
  return ("desc: Metric %s: unit=%s kind=%s period=%s waits=%s name="):format(
    event.name,
    event.unit,
    metric.kind,
    metric.period and pk.units.exact(metric.period * event.factor) or "unknown",
    metric.waits and "yes" or "no"
  ) .. on_one_line(metric.name)
end

---@param profile profkit.Profile
---@param out profkit.Out
return function(profile, out)
  profile = profile:_with_all_metrics()
  local events, metrics, names = events_of(profile, out), {}, {}
  for i, event in ipairs(events) do
    metrics[i], names[i] = event.metric, event.name
  end
  local body <close>, totals, are_counted, are_estimated = profile:_export_callgrind(metrics)
  out:write("# callgrind format\nversion: 1\ncreator: profkit ", pk.version, "\n")
  out:write("cmd: ", on_one_line(profile.source or "profile"), "\n")
  for _, event in ipairs(events) do
    out:write(description(event), "\n")
  end
  out:write(profile.shape == "flat" and "desc: Shape: flat\n" or "")
  out:write(are_counted and "" or "desc: Call counts: unknown, and written as 1\n")
  out:write(are_estimated and "desc: Inclusive costs: estimated, in whole or in part\n" or "")
  out:write(profile.self_estimated and "desc: Self costs: estimated\n" or "")
  for _, note in ipairs(profile:notes()) do
    out:write("desc: profkit: ", note, "\n")
  end
  out:write("positions: line\nevents: ", table.concat(names, " "), "\n")
  out:write("summary: ", table.concat(totals, " "), "\n")
  for piece in body.next_piece, body do
    out:write(piece)
  end
  out:write("\ntotals: ", table.concat(totals, " "), "\n")
end
