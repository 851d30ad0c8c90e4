--- Hermes's samples, which lie beside `traceEvents`: `samples` name the entries of `stackFrames`.

local directory = (...):match "^.*%."
local lpeg = require "lpeg"
local values = require(directory .. "values")

local C, P, R = lpeg.C, lpeg.P, lpeg.R

-- `name(file:line:column)`, at the position being run. The file may be a URL with a port.
local position = ":" * C(R "09" ^ 1) * ":" * R "09" ^ 1 * ")" * -1
local located_name = C((1 - P "(") ^ 0) * "(" * C((1 - position) ^ 0) * position

local hermes = {}

---@param value any a number, or one in a string
---@return integer?
local function line_or_column(value)
  local number = math.tointeger(tonumber(value))
  return number and number >= 1 and number < 1 << 31 and number or nil
end

---An entry's key is a string, but it is referred to by a number too.
---@param value any
---@return number|string|nil
local function id_of(value)
  local text = values.text(value)
  return text and (math.tointeger(tonumber(text)) or text)
end

---@param entry table
---@param builder profkit.Builder
---@return integer|false
local function frame_of(entry, builder)
  local text = values.text(entry.name) or ""
  if text == "[root]" then
    return false
  end
  local name, file, line = located_name:match(text)
  name = name or text
  local fn = builder:fn {
    name = name ~= "" and name or "(anonymous)",
    file = file,
    line = line_or_column(entry.funcLine),
    column = line_or_column(entry.funcColumn),
  }
  return builder:at(fn, line_or_column(line))
end

---Reads `stackFrames`.
---@param json profkit.JsonScanner
---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.trace.Node[]
function hermes.read_frames(json, input, builder)
  local nodes = {}
  for key in json:members() do
    local entry = json:value()
    if type(entry) == "table" then
      local frame = frame_of(entry, builder)
      nodes[#nodes + 1] = { id = id_of(key), parent = id_of(entry.parent), frame = frame }
      if #nodes % 4096 == 0 then
        input:check_memory()
      end
    end
  end
  return nodes
end

---Reads `samples`, into a run for each thread that lacks only its `nodes`. A sample with a name
---counts some other event than time, and is left out.
---@param json profkit.JsonScanner
---@return profkit.trace.Run[] runs
---@return integer left_out
function hermes.read_samples(json)
  local runs, by_thread, left_out = {}, {}, 0

  local function read(sample)
    if type(sample) == "table" and (sample.name or "") == "" then
      local pid, tid = values.text(sample.pid), values.text(sample.tid)
      return { pid = pid, tid = tid or pid, thread = ("s4s4"):pack(pid or "", tid or "") }
    end
  end

  local options = { numbers = { "ts", "sf" }, keep = { "name", "pid", "tid" }, read = read }
  for sample, ts, sf in json:records(options) do
    local time = values.time(ts)
    local id = sf or (sample and id_of(json:record().sf))
    if sample and time and id then
      local run = by_thread[sample.thread]
      if not run then
        run = { pid = sample.pid, tid = sample.tid, ids = {}, times = {}, lines = {} }
        runs[#runs + 1], by_thread[sample.thread] = run, run
      end
      run.ids[#run.ids + 1], run.times[#run.times + 1] = id, time
    else
      left_out = left_out + 1
    end
  end
  return runs, left_out
end

return hermes
