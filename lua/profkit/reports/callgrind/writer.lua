--- Writes the header of a callgrind file, and then the body from csrc/formats/callgrind/writer.c.

local module = (...):match "^(.*)%."

local dialect = require "profkit.model.dialect"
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

---@param profile profkit.Profile
---@param out profkit.Out
return function(profile, out)
  profile = profile:_with_all_metrics()
  local metrics, names, costs = {}, {}, {}
  for i, event in ipairs(events_of(profile, out)) do
    local metric = event.metric
    names[i], costs[i] = event.name, profile:use(metric.name):_whole_costs()
    metrics[i] = {
      event = event.name,
      name = on_one_line(metric.name),
      unit = event.unit,
      kind = metric.kind,
      period = metric.period and metric.period * event.factor,
      waits = metric.waits,
    }
  end
  local body <close>, totals, are_counted, are_estimated =
    profile._data.store:export_callgrind(costs, profile.estimated, dialect.COMMENT_WORDS)
  local flags = {
    flat = profile.shape == "flat",
    uncounted = not are_counted,
    estimated = are_estimated,
    self_estimated = profile.self_estimated,
  }
  out:write("# callgrind format\nversion: 1\ncreator: profkit ", pk.version, "\n")
  out:write("cmd: ", on_one_line(profile.source or "profile"), "\n")
  for _, line in ipairs(dialect.write("callgrind", metrics, flags, profile:notes())) do
    out:write("desc: ", line, "\n")
  end
  out:write("positions: line\nevents: ", table.concat(names, " "), "\n")
  out:write("summary: ", table.concat(totals, " "), "\n")
  for piece in body.next_piece, body do
    out:write(piece)
  end
  out:write("\ntotals: ", table.concat(totals, " "), "\n")
end
