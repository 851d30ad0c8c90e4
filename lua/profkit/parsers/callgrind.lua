--- The callgrind format, from valgrind, cachegrind, Xdebug and many converters.
--- The scanner reads the rows of costs; this reads each distinct line of the rest.
--- docs/formats.md describes the `desc:` lines and comments that profkit's own export adds.

local event_metric = require "profkit.parsers.callgrind.events"
local lpeg = require "lpeg"
local pk = require "profkit"

local C, P, R, S = lpeg.C, lpeg.P, lpeg.R, lpeg.S

local blanks, rest = S " \t" ^ 0, C(P(1) ^ 0)
local word = C((1 - S " \t") ^ 1)
local words = lpeg.Ct((blanks * word) ^ 0)
local integer = R "09" * R "09" ^ -17 * -R "09" / tonumber + C(R "09" ^ 1) -- text, if it is huge
local id = "(" * integer * ")" + lpeg.Cc(false)
local name_line = C(R "az" ^ 1) * "=" * blanks * id * blanks * rest
local header_line = C(R("az", "AZ") * (R("az", "AZ", "09") + "_") ^ 0) * ":" * blanks * rest

---For each key, its table of ids and the scanner's register.
-- stylua: ignore
local KEYS = {
  ob = { "objects", "module" }, cob = { "objects", "callee_module" },
  fl = { "files", "file" }, fi = { "files", "source" }, fe = { "files", "source" },
  cfi = { "files", "callee_file" }, cfl = { "files", "callee_file" }, jfi = { "files", "nothing" },
  fn = { "functions", "function" }, cfn = { "functions", "callee" }, jfn = { "functions", "nothing" },
}

local NUMBERED = {}
for key, meaning in pairs(KEYS) do
  NUMBERED[key .. "=(#)"] = { list = meaning[1], register = meaning[2] }
end

local NOWHERE = {}

local start = P "# callgrind format"
  + "==== NEW PROFILING FILE"
  + (P "ob" + "fl" + "fn") * "="
  + (
      P "version"
      + "creator"
      + "cmd"
      + "pid"
      + "part"
      + "thread"
      + "desc"
      + "positions"
      + "events"
      + "event"
      + "summary"
    )
    * ":"

---@class profkit.CallgrindReader
---@field input profkit.Input
---@field builder profkit.Builder
---@field names table<string, table<integer|string, string>> by table, by id
---@field places table<integer|string, integer[]> line and column by function id, in profkit's export
---@field described table<string, profkit.Metric> by event, in profkit's export
---@field layout profkit.RowLayout
---@field creator string
---@field shape profkit.Shape
---@field declared number[] the sum of the `totals:` lines, by metric
---@field open_parts integer those that have had `events:` but not yet `totals:`
---@field awaited? string the line that this producer ends a file with
---@field has_cache? boolean it describes a cache, as cachegrind and callgrind do
---@field self_estimated? boolean
---@field is_cut? boolean its last line was rejected, which has been warned of
---@field has_functions? boolean
---@field problem? string what the line being rejected should have been
local Reader = {}
Reader.__index = Reader

---@type table<string, fun(reader: profkit.CallgrindReader, value: string)>
local HEADERS = {}

function HEADERS.creator(reader, value)
  reader.creator, reader.shape = value, "graph"
  -- Valgrind's 0 is a call that began in an earlier dump. Others write 0 for "unknown".
  reader.layout.least_count = (value:find "^callgrind" or value:find "^profkit") and 0 or 1
end

function HEADERS.positions(reader, value)
  local names = words:match(value)
  reader.layout.positions, reader.layout.line = #names, nil
  for i, name in ipairs(names) do
    reader.layout.line = name == "line" and i or reader.layout.line
  end
end

function HEADERS.events(reader, value)
  reader.layout.metrics, reader.layout.factors = {}, {}
  for i, name in ipairs(words:match(value)) do
    local metric, factor = event_metric(name, reader.creator)
    reader.layout.metrics[i] = reader.builder:metric(reader.described[name] or metric)
    reader.layout.factors[i] = reader.described[name] and 1 or factor
  end
  reader.open_parts = reader.open_parts + 1
  local is_cachegrind = reader.creator == "" and reader.has_cache
  local has_summary = reader.creator:find "^xdebug" or is_cachegrind
  reader.awaited = has_summary and "summary:" or nil
end

function HEADERS.summary(reader)
  reader.awaited = (reader.creator:find "^callgrind" or reader.creator:find "^profkit")
      and "totals:"
    or nil
end

function HEADERS.totals(reader, value)
  for i, total in ipairs(words:match(value)) do
    local metric = reader.layout.metrics[i] or 0
    reader.declared[metric] = (reader.declared[metric] or 0)
      + (tonumber(total) or 0) * (reader.layout.factors[i] or 1)
  end
  reader.open_parts, reader.awaited = reader.open_parts - 1, nil
end

function HEADERS.desc(reader, value)
  local event, unit, kind, period, waits, name =
    value:match "^Metric (%S+): unit=(%a+) kind=(%a+) period=(%S+) waits=(%a+) name=(.*)"
  if event then
    reader.described[event] = {
      name = name,
      unit = unit,
      kind = kind,
      period = tonumber(period),
      waits = waits == "yes" or nil,
    }
  elseif value:find "^I1 cache:" then
    reader.has_cache = true
  elseif value:find "^Call counts: unknown" then
    reader.layout.least_count = math.maxinteger
  elseif value:find "^Inclusive costs: estimated" then
    reader.layout.estimated = true
  elseif value:find "^Self costs: estimated" then
    reader.self_estimated = true
  elseif value:find "^Shape: flat" then
    reader.shape = "flat"
  end
end

---Reads one of the comments that carry what the format has no words for.
---@param fields string[]
---@param scan profkit.RowScan
function Reader:extension(fields, scan)
  if fields[1] == "defined" then
    self.places[integer:match(fields[2] or "") or ""] = { tonumber(fields[3]), tonumber(fields[4]) }
  elseif fields[1] == "calls" then
    self.layout.least_count = fields[2] == "uncounted" and math.maxinteger or 0
    self.layout.estimated = fields[3] == "estimated"
    scan:lay_out(self.layout)
  elseif fields[1] == "figures" and scan:current() then
    local total = {}
    for i, metric in ipairs(self.layout.metrics) do
      total[metric] = tonumber(fields[4 + i])
    end
    self.builder:cost(scan:current() --[[@as integer]], 0, {
      calls = tonumber(fields[2]) --[[@as integer?]],
      primitive_calls = tonumber(fields[3]) --[[@as integer?]],
      estimated = fields[4] == "estimated",
      total = next(total) and total,
    })
  end
end

---`(7) name` defines an id, and `(7)` uses it.
---@param key string
---@param number integer|string|false
---@param name string
---@param scan profkit.RowScan
---@return profkit.Register?, string?, integer?, integer?
function Reader:name(key, number, name, scan)
  local kind, register = KEYS[key][1], KEYS[key][2] --[[@as profkit.Register]]
  local names = self.names[kind]
  name = name:find("^[ \t]", -1) and (name:match "^.*[^ \t]" or "") or name
  if number and name == "" then
    name = names[number]
  end
  if not name or #self.layout.metrics == 0 then
    self.problem = name and "an events: line first" or "an id that has been given a name"
    return nil
  end
  local text, place = name ~= "???" and name or nil, NOWHERE
  if kind == "functions" then
    text, place = name ~= "" and name or "???", self.places[number] or NOWHERE
    self.has_functions = true
  end
  if number then
    if names[number] and names[number] ~= name then
      scan:forget()
    end
    names[number] = name
    if type(number) == "number" then
      scan:define(kind, number, text, place[1], place[2])
    end
  end
  return register, text, place[1], place[2]
end

---@param line string
---@param scan profkit.RowScan
---@return profkit.Register|true|nil, string?, integer?, integer?
function Reader:line(line, scan)
  local key, number, name = name_line:match(line)
  if KEYS[key] then
    return self:name(key, number, name, scan)
  end
  local header, value = header_line:match(line)
  if HEADERS[header] then
    if header == "events" and self.awaited then
      self:warn_cut_off()
    end
    HEADERS[header](self, value)
    scan:lay_out(self.layout)
  elseif line:find "^#profkit " then
    self:extension(words:match(line, 10), scan)
  end
  return (header or line:find "^#" or line:find "^====" or not line:find "%S") and true or nil
end

---@param line string
---@return string
function Reader:expected(line)
  if self.problem then
    return self.problem
  elseif line:find "^calls=" then
    return "cfn=, then calls= and a count"
  elseif line:find "^[%d*+-]" then
    local layout = self.layout
    return ("fn=, then rows of %s and up to %s"):format(
      pk.text.plural(layout.positions, "position"),
      pk.text.plural(#layout.metrics, "cost")
    )
  end
  return KEYS[line:match "^(%l+)="] and "a row of costs after calls="
    or "a header, a name such as fn=main, or a row of costs"
end

function Reader:warn_cut_off()
  self.builder:warn(
    self.input:locate(("the profile is cut off: its %s line is missing"):format(self.awaited))
  )
end

---Some writers do not say which file a callee is in, which by the rules puts it in its caller's.
---If it has no costs there, and just one function of that name has, that is the one meant.
---@param profile profkit.Profile
---@return profkit.Profile
local function with_callees_found(profile)
  local function key(fn)
    return ("%q %q"):format(fn.file, fn.module)
  end
  local strays, found = {}, {}
  for _, fn in ipairs(profile:unrecorded()) do
    strays[fn.name] = strays[fn.name] or {}
    strays[fn.name][key(fn)] = true
  end
  for _, fn in ipairs(next(strays) and profile:functions() or {}) do
    if strays[fn.name] and not strays[fn.name][key(fn)] then
      found[fn.name] = found[fn.name] == nil and fn
    end
  end
  return next(found)
      and profile:rewrite {
        rename = function(fn)
          return found[fn.name] or nil
        end,
      }
    or profile
end

---@param profile profkit.Profile
---@return profkit.Profile
function Reader:checked(profile)
  for i, metric in ipairs(self.open_parts == 0 and profile.metrics or {}) do
    local sum, declared = profile:use(metric.name).total, self.declared[i] or 0
    if sum ~= declared and math.type(sum) == "integer" then
      local message = "%s: the file may be damaged: %s adds up to %s, but its totals: line says %s"
      return profile:with_warning(message:format(self.input.name, metric.name, sum, declared))
    end
  end
  return profile
end

---@type profkit.Parser
local callgrind = { about = "callgrind files, as from valgrind, cachegrind or Xdebug" }

function callgrind.detect(head)
  local has_line = pk.text.has_line
  if has_line(head, "# callgrind format", "fn=[^\n]*\n[%d+*-]") then
    return true
  end
  return has_line(head, "events:") and has_line(head, "f[ln]=", "positions:", "cmd:")
end

function callgrind.parse(input)
  local builder <close> = pk.builder { metrics = {} }
  local reader = setmetatable({
    input = input,
    builder = builder,
    names = { objects = {}, files = {}, functions = {} },
    places = {},
    described = {},
    layout = { positions = 1, line = 1, metrics = {}, factors = {}, least_count = 1 },
    creator = "",
    shape = "flat",
    declared = {},
    open_parts = 0,
  }, Reader)
  input:skip_to(function(line)
    return start:match(line)
  end)
  local is_whole, has_calls = input:scan_rows(builder, {
    call = "calls=",
    numbered = NUMBERED,
    skip = { "jump=", "jcnd=" },
    line = function(line, scan)
      return reader:line(line, scan)
    end,
    expected = function(line)
      reader.is_cut = true -- or else the parse is about to fail
      return reader:expected(line)
    end,
  })
  if #builder.metrics == 0 then
    input:fail "expected an events: line"
  elseif
    reader.creator:find "^callgrind"
    and not reader.has_functions
    and reader.open_parts > 0
  then
    builder:warn(input:locate "the file is cut off before its first function")
  elseif not is_whole then
    builder:warn(input:locate "the file is cut off; its last record is left out")
  elseif reader.awaited and not reader.is_cut then
    reader:warn_cut_off()
  end
  builder:take_shape(has_calls and "graph" or reader.shape)
  local profile, problem = builder:finish { self_estimated = reader.self_estimated }
  if not profile then
    return nil, problem
  end
  profile = reader.layout.least_count == 1 and with_callees_found(profile) or profile
  return reader:checked(profile)
end

return callgrind
