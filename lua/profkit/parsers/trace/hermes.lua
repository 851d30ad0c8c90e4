--- Hermes's samples, which lie beside `traceEvents`: `samples` name the entries of `stackFrames`.

local directory = (...):match "^.*%."
local lpeg = require "lpeg"
local values = require(directory .. "values")

local C, P, R = lpeg.C, lpeg.P, lpeg.R

-- `name(file:line:column)`, at the position being run. The file may be a URL with a port.
local position = ":" * C(R "09" ^ 1) * ":" * R "09" ^ 1 * ")" * -1
local located_name = C((1 - P "(") ^ 0) * "(" * C((1 - position) ^ 0) * position

---@class profkit.trace.Hermes
---@field private json profkit.JsonScanner
---@field private builder profkit.Builder
---@field private repair fun(value: any, field: string): number? numbers the entries whose keys are other text
---@field private tree? profkit.trace.Tree
---@field private samples? table<string, profkit.Column>
local Hermes = {}
Hermes.__index = Hermes

---@param json profkit.JsonScanner
---@param builder profkit.Builder
---@return profkit.trace.Hermes
function Hermes.new(json, builder)
  local ids, last_id = {}, -(1 << 52)
  local function repair(value, field)
    if type(value) == "string" and field ~= "ts" then
      last_id = last_id + 1
      ids[value] = ids[value] or last_id
      return ids[value]
    end
  end
  return setmetatable({ json = json, builder = builder, repair = repair }, Hermes)
end

---@param value any a number, or one in a string
---@return integer?
local function line_or_column(value)
  local number = math.tointeger(tonumber(value))
  return number and number >= 1 and number < 1 << 31 and number or nil
end

---@param entry any
---@param builder profkit.Builder
---@return integer|false
local function frame_of(entry, builder)
  entry = type(entry) == "table" and entry or { name = "(unknown)" }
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
function Hermes:read_frames()
  local frames, ids, parent_ids = self.json:columns {
    numbers = { "(key)", "parent" },
    repair = self.repair,
    keep = { "name", "funcLine", "funcColumn" },
    read = function(entry)
      return frame_of(entry, self.builder)
    end,
  }
  self.tree = { frames = frames, ids = ids, parent_ids = parent_ids }
end

---Reads `samples`. One with a name counts some other event than time, and is left out.
function Hermes:read_samples()
  local known = {}
  local threads, times, ids = self.json:columns {
    numbers = { "ts", "sf" },
    repair = self.repair,
    keep = { "name", "pid", "tid" },
    read = function(sample)
      if type(sample) == "table" and (sample.name or "") == "" then
        local pid, tid = values.text(sample.pid), values.text(sample.tid)
        local key = values.key(pid, tid)
        known[key] = known[key] or { pid = pid, tid = tid or pid }
        return known[key]
      end
    end,
  }
  times = values.are_times(times) and times or times:map(values.time)
  self.samples = { threads = threads, times = times, ids = ids }
end

---@return profkit.trace.Run[] runs one for each thread
---@return integer left_out how many samples are in none
function Hermes:runs()
  local all, runs = self.samples, {}
  if not (all and self.tree) then
    return runs, all and #all.ids or 0
  end
  local threads, numbers = all.threads:distinct()
  local whole = (all.times * 0 + all.ids * 0 + numbers):where()
  whole = whole:gather(numbers:gather(whole):order())
  local places = self.tree.ids:find(all.ids:gather(whole))
  local times, last, sampled, counts = all.times:gather(whole), 0, numbers:gather(whole):group()
  for i, count in pairs(counts) do
    local thread, first = threads[sampled[i]], last + 1
    last = last + count
    thread.tree, thread.places = self.tree, places:slice(first, last)
    runs[i], thread.times = thread, times:slice(first, last)
  end
  return runs, #all.ids - #whole
end

return Hermes
