--- Drives the scanner in csrc/formats/callgrind/. That reads the rows of costs, and this reads the
--- headers and each distinct line that names something.

local module = (...):match "^(.*)%."
local core = require "profkit.core"
local dialect = require "profkit.model.dialect"
local events = require(module .. ".events")
local find_callees = require(module .. ".callees")
local lpeg = require "lpeg"
local pk = require "profkit"

local C, P, R, S = lpeg.C, lpeg.P, lpeg.R, lpeg.S

local blanks, rest = S " \t" ^ 0, C(P(1) ^ 0)
local word = C((1 - S " \t") ^ 1)
local words = lpeg.Ct((blanks * word) ^ 0)
local integer = R "09" * R "09" ^ -17 * -R "09" / tonumber + C(R "09" ^ 1) -- text, if it is huge
local hex_digit = R("09", "af", "AF")
local hexadecimal = "0x" * hex_digit * hex_digit ^ -14 * -hex_digit / tonumber
  + C("0x" * hex_digit ^ 1)
local id = "(" * (integer * ")" + hexadecimal * ")") + lpeg.Cc(false)
local name_line = C(R "az" ^ 1) * "=" * blanks * id * blanks * rest
local header_line = C(R("az", "AZ") * (R("az", "AZ", "09") + "_") ^ 0) * ":" * blanks * rest

---For each key, the table that its ids are in.
-- stylua: ignore
local KEYS = {
  ob = "objects", cob = "objects", fn = "functions", cfn = "functions", jfn = "functions",
  fl = "files", fi = "files", fe = "files", cfi = "files", cfl = "files", jfi = "files",
}

local NO_PLACE = {}

-- stylua: ignore
local first_header = P "version" + "creator" + "cmd" + "pid" + "part" + "thread" + "desc"
  + "positions" + "events" + "event" + "summary"
local first_line = P "# callgrind format" + "==== NEW PROFILING FILE" + first_header * ":"
local first_name = (P "ob" + "fl" + "fn") * "="

---@class profkit.RowLayout
---@field positions integer how many numbers come before the costs
---@field line? integer which of those is the source line
---@field address? integer which is the address of the instruction, if those are kept
---@field metrics integer[] the metric of each cost
---@field factors number[] what to multiply each cost by
---@field copies integer[] costs to repeat after the row's own; `metrics` and `factors` cover them too
---@field least_count integer a smaller count of calls stands for "unknown"
---@field estimated? boolean the totals of calls are estimates
---@field labels? integer a handle from `builder:labels`

---@class profkit.CallgrindReader
---@field scanner profkit.core.Callgrind
---@field input profkit.Input
---@field builder profkit.Builder
---@field names table<string, table<integer|string, string>> by table, by id
---@field places table<integer|string, integer[]> line and column by function id, in profkit's export
---@field exported table<string, profkit.Metric> by event, in profkit's export
---@field first_ids table<string, integer|string> by a function's name
---@field namesakes integer how many ids have been given the name of another
---@field unnamed table<string, integer|string> by table, the id whose name is empty
---@field defined table<string, profkit.CallgrindDefinition> by name
---@field derived string[] the names of the events that have a formula
---@field columns string[] the names on the `events:` line
---@field totals_line? integer the number of the last `totals:` or `summary:` line
---@field layout profkit.RowLayout
---@field labels { process: string?, thread: string? } of the part being read
---@field creator string
---@field command? string
---@field shape profkit.Shape
---@field totals_read number[] the sum of the `totals:` lines, by metric
---@field open_parts integer those that have had `events:` but not yet `totals:`
---@field footer? string the line that this producer ends a file with
---@field writes_totals? boolean the creator is Valgrind or profkit, which end a part with `totals:`
---@field has_cache? boolean it describes a cache, as cachegrind and callgrind do
---@field self_estimated? boolean
---@field has_rejected_line? boolean its last line was rejected, which has been warned of
---@field lacks_events? boolean Valgrind has begun a part, and not yet given its `events:`
---@field has_functions? boolean
---@field recorded? integer when the file was written
---@field symbols? string the directory that binaries are looked for in first
local Reader = {}
Reader.__index = Reader

---@type table<string, fun(reader: profkit.CallgrindReader, value: string)>
local HEADERS = {}

function HEADERS.creator(reader, value)
  reader.creator, reader.shape = value, "graph"
  reader.writes_totals = (value:find "^callgrind" or value:find "^profkit") ~= nil
  -- Valgrind's 0 is a call that began in an earlier dump. Others write 0 for "unknown".
  reader.layout.least_count = reader.writes_totals and 0 or 1
end

function HEADERS.cmd(reader, value)
  if not reader.creator:find "^profkit" then -- whose export names its own input there
    reader.command = reader.command or value:match "%S.*"
  end
end

for header, label in pairs { pid = "process", thread = "thread" } do
  HEADERS[header] = function(reader, value)
    reader.labels[label] = value:match "%S+"
    reader.layout.labels = next(reader.labels) and reader.builder:labels(reader.labels)
  end
end

---Says which file the addresses of an object are in. Valgrind gives them as its symbols have them.
---@param object string?
function Reader:map(object)
  if self.layout.address then
    local mapping = { path = object or "", recorded = self.recorded, symbols = self.symbols }
    self.scanner:set_prefix(object, self.builder:_instruction_prefix(mapping, "virtual"))
  end
end

function HEADERS.positions(reader, value)
  local names = words:match(value)
  reader.layout.positions, reader.layout.line, reader.layout.address = #names, nil, nil
  for i, name in ipairs(names) do
    if name == "line" then
      reader.layout.line = i
    elseif name == "instr" and reader.builder.keeps_instructions then
      reader.layout.address = i
    end
  end
  reader:map(nil)
end

---Gives each column of costs its metric. A derived event's terms are copies of those columns.
function Reader:assign_metrics()
  local layout, builder = self.layout, self.builder
  layout.metrics, layout.factors, layout.copies = {}, {}, {}
  for i, name in ipairs(self.columns) do
    local metric, factor = events.metric(self.defined[name] or { name = name }, self.creator)
    layout.metrics[i] = builder:metric(self.exported[name] or metric)
    layout.factors[i] = self.exported[name] and 1 or factor
  end
  local weights_of = events.weights(self.columns, self.defined)
  for _, name in ipairs(self.derived) do
    local weights = weights_of(name)
    if weights then
      self:derive(self.defined[name], weights)
    end
  end
end

---@param event profkit.CallgrindDefinition
---@param weights table<integer, number> by column
function Reader:derive(event, weights)
  local layout, columns, unit = self.layout, {}, nil
  for column, name in ipairs(self.columns) do
    if name == event.name then
      return
    elseif weights[column] then
      local its_unit = self.builder.metrics[layout.metrics[column]].unit
      unit = (unit or its_unit) == its_unit and its_unit or "count"
      table.insert(columns, column)
    end
  end
  local metric, factor = events.metric(event, self.creator)
  local inherits_unit = not metric.unit and unit ~= "count"
  metric.unit = metric.unit or unit
  for _, column in ipairs(columns) do
    table.insert(layout.copies, column)
    table.insert(layout.metrics, self.builder:metric(metric))
    table.insert(
      layout.factors,
      weights[column] * (inherits_unit and layout.factors[column] or factor)
    )
  end
end

function HEADERS.event(reader, value)
  local event = events.definition(value)
  if not event then
    return
  end
  local known = reader.defined[event.name] or {}
  if event.formula and not known.formula then
    table.insert(reader.derived, event.name)
  end
  event.formula, event.long_name =
    event.formula or known.formula, event.long_name or known.long_name
  reader.defined[event.name] = event
  if not reader.has_functions then
    reader:assign_metrics()
  end
end

function HEADERS.events(reader, value)
  reader.columns, reader.lacks_events = words:match(value), false
  reader:assign_metrics()
  reader.open_parts = reader.open_parts + 1
  local is_cachegrind = reader.creator == "" and reader.has_cache
  local has_summary = reader.creator:find "^xdebug" or is_cachegrind
  reader.footer = has_summary and "summary:" or nil
end

function HEADERS.part(reader)
  reader.lacks_events = reader.creator:find "^callgrind" ~= nil
end

function HEADERS.summary(reader, value)
  if reader.creator == "" and reader.has_cache and reader.has_functions then
    return HEADERS.totals(reader, value) -- cachegrind's is the exact sum
  end
  reader.footer = reader.writes_totals and "totals:" or nil
end

function HEADERS.totals(reader, value)
  local totals, layout = words:match(value), reader.layout
  for i, metric in ipairs(layout.metrics) do
    local total = tonumber(totals[layout.copies[i - #reader.columns] or i]) or 0
    reader.totals_read[metric] = (reader.totals_read[metric] or 0) + total * layout.factors[i]
  end
  reader.open_parts, reader.footer = reader.open_parts - 1, nil
end

function HEADERS.desc(reader, value)
  local fact, detail, event = dialect.read("callgrind", value)
  if event then
    reader.exported[event] = detail
  elseif fact == "note" then
    reader.builder:note(detail)
  elseif fact == "uncounted" then
    reader.layout.least_count = math.maxinteger
  elseif fact == "estimated" then
    reader.layout.estimated = true
  elseif fact == "self_estimated" then
    reader.self_estimated = true
  elseif fact == "flat" then
    reader.shape = "flat"
  elseif value:find "^I1 cache:" then
    reader.has_cache = true
  end
end

---Tells the scanner how the rows from here on are laid out.
function Reader:lay_out()
  local layout = self.layout
  -- stylua: ignore
  self.scanner:lay_out(
    layout.positions, layout.line, layout.least_count, layout.estimated,
    layout.metrics, layout.factors, layout.copies, layout.labels, layout.address
  )
end

---@param line string
function Reader:comment(line)
  local fact, said = dialect.read_comment(line)
  local fn = self.scanner:state()
  ---@cast said -nil
  if fact == "defined" then
    self.places[integer:match(said.id) or ""] = { said.line, said.column }
  elseif fact == "calls" then
    self.layout.least_count = said.uncounted and math.maxinteger or 0
    self.layout.estimated = said.estimated
    self:lay_out()
  elseif fact == "figures" and fn then
    local total = {}
    for i, metric in ipairs(self.layout.metrics) do
      total[metric] = tonumber(said.totals[i])
    end
    said.total, said.totals = next(total) and total, nil
    self.builder:cost(fn, 0, said)
  end
end

---Gives an id a column of its own if another id has its name. callees.lua says why.
---@param number integer|string
---@param name string
function Reader:tell_apart(number, name)
  local first = self.first_ids[name]
  if not first then
    self.first_ids[name] = number
  elseif first ~= number and not self.places[number] then
    self.namesakes = self.namesakes + 1
    self.places[number] = { nil, self.namesakes }
  end
end

---`(7) name` defines an id, and `(7)` uses it.
---@param line string
---@param kind string the table that its id is in
---@param number integer|string|false
---@param name string
function Reader:name(line, kind, number, name)
  local names = self.names[kind]
  name = name:find("^[ \t]", -1) and (name:match "^.*[^ \t]" or "") or name
  if number and name == "" then
    if not names[number] and kind ~= "functions" and not self.unnamed[kind] then
      names[number], self.unnamed[kind] = "", number -- an empty name looks like a use of its id
    end
    name = names[number]
  end
  if not name or #self.layout.metrics == 0 then
    self.input:line()
    return self:reject(line, name and "an events: line first" or "an id that has been given a name")
  end
  local text, place = name ~= "???" and name or nil, NO_PLACE
  if kind == "functions" then
    if number and self.layout.least_count == 1 then
      self:tell_apart(number, name)
    end
    text, place = name ~= "" and name or "???", self.places[number] or NO_PLACE
    self.has_functions = true
  elseif kind == "objects" then
    self:map(text)
  end
  if number then
    if names[number] and names[number] ~= name then
      self.scanner:forget()
    end
    names[number] = name
  end
  local listed_id = type(number) == "number" and number or nil
  self.scanner:answer(line, listed_id, text, place[1], place[2])
end

---Takes a line that the scanner does not know, and has put back. A name is left there for it to read again.
---@param line string
function Reader:line(line)
  local key, number, name = name_line:match(line)
  if KEYS[key] then
    return self:name(line, KEYS[key], number, name)
  end
  local header, value = header_line:match(line)
  if HEADERS[header] then
    if header == "events" and self.footer then
      self:warn_cut_off()
    elseif header == "totals" or header == "summary" then
      self.totals_line = self.input:position() + 1
    end
    HEADERS[header](self, value)
    self:lay_out()
  elseif line:find "^#" then
    self:comment(line)
  end
  self.input:line()
  if not (header or line:find "^#" or line:find "^====" or not line:find "%S") then
    self:reject(line)
  end
end

---Fails the parse, unless the file stops within this line.
---@param line string
---@param expected string?
function Reader:reject(line, expected)
  self.has_rejected_line = true
  self.input:reject(line, expected or self:expected(line), self.builder)
end

---@param line string
---@return string
function Reader:expected(line)
  if line:find "^calls=" then
    return "cfn=, then calls= and a count"
  elseif line:find "^[%d*+-]" then
    return ("fn=, then rows of %s and up to %s"):format(
      pk.text.plural(self.layout.positions, "position"),
      pk.text.plural(#self.columns, "cost")
    )
  elseif KEYS[line:match "^(%l+)="] then
    return "a row of costs after calls="
  end
  return "a header, a name such as fn=main, or a row of costs"
end

function Reader:warn_cut_off()
  self.builder:cut(
    self.input:locate(("the profile is cut off: its %s line is missing"):format(self.footer))
  )
end

---@param is_whole boolean no row of costs was due at the end
function Reader:check_ending(is_whole)
  local input, problem = self.input, nil
  input.may_lack_newline = input:position() == self.totals_line or self.creator:find "^yappi" ~= nil
  if not self.has_functions and self.open_parts > 0 then
    problem = "the file is cut off before its first function"
  elseif not is_whole or self.lacks_events then
    problem = "the file is cut off; its last record is left out"
  elseif self.has_rejected_line then
    return
  elseif self.footer then
    self:warn_cut_off()
  elseif input:is_unterminated() and not input.may_lack_newline then
    self.builder:cut(input:locate "the file may be cut off: its last line has no newline", "maybe")
  end
  if problem then
    self.builder:cut(input:locate(problem))
  end
end

function Reader:warn_of_lost_events()
  local is_metric = {}
  for _, metric in ipairs(self.builder.metrics) do
    is_metric[metric.name] = true
  end
  for _, name in ipairs(self.derived) do
    if not is_metric[name] then
      local message = "%s: the event %s is left out: expected its formula, %s, to come before the "
        .. "costs and be a sum of the file's events"
      local quote, formula = pk.text.quote, self.defined[name].formula
      self.builder:warn(message:format(self.input.name, quote(name), quote(formula)))
    end
  end
end

---Adds a warning if the costs differ from `totals:`, or a callee is missing.
---@param profile profkit.Profile
---@return profkit.Profile
function Reader:check_costs(profile)
  for i, metric in ipairs(self.open_parts == 0 and profile.metrics or {}) do
    local sum, totals_read = profile:use(metric.name).total, self.totals_read[i] or 0
    if sum ~= totals_read and math.type(sum) == "integer" then
      local message = "%s: the file may be damaged: %s adds up to %s, but its totals: line says %s"
      return profile:_with_cut(
        message:format(self.input.name, metric.name, sum, totals_read),
        "maybe"
      )
    end
  end
  -- With no last line to miss, a callee that is never listed is the only sign of a cut.
  local unlisted = self.open_parts > 0 and not profile.cut and profile:unrecorded()[1]
  if unlisted then
    local message = "%s: the file may be cut off: %s is called but has no costs of its own"
    return profile:_with_cut(message:format(self.input.name, pk.text.quote(unlisted.name)), "maybe")
  end
  return profile
end

---@param input profkit.Input
---@param options profkit.LoadOptions?
---@return profkit.Profile?, string?
return function(input, options)
  -- Instructions triple the time and memory here, so they are kept only if they are asked for.
  local builder <close> =
    input:builder { metrics = {}, needs = input.needs or { "time", "lines", "spans" } }
  local scanner <close> = core.callgrind(input.stream, builder.store)
  -- stylua: ignore
  local reader = setmetatable({
    input = input, builder = builder, scanner = scanner, creator = "", shape = "flat", labels = {},
    names = { objects = {}, files = {}, functions = {} },
    places = {}, first_ids = {}, namesakes = 0, unnamed = {},
    recorded = input:modified(), symbols = (options or {}).symbols,
    exported = {}, defined = {}, derived = {}, columns = {}, totals_read = {}, open_parts = 0,
    layout = { positions = 1, line = 1, metrics = {}, factors = {}, copies = {}, least_count = 1 },
  }, Reader)
  input:skip_text_above(builder, function(line)
    return first_line:match(line) or first_name:match(line)
  end, function(line)
    return line:find "^#"
  end)
  for reason, line in input:_stops(scanner) do
    if reason == "unknown" then
      reader:line(line)
    else
      reader:reject(line)
    end
  end
  local _, awaits_row, has_calls = scanner:state()
  if #builder.metrics == 0 then
    input:fail "expected an events: line"
  end
  reader:check_ending(not awaits_row)
  reader:warn_of_lost_events()
  builder:take_shape(has_calls and "graph" or reader.shape)
  local profile, problem =
    builder:finish { self_estimated = reader.self_estimated, command = reader.command }
  if not profile then
    return nil, problem
  end
  if reader.layout.least_count == 1 or reader.namesakes > 0 then
    profile = find_callees(profile, reader.namesakes > 0)
  end
  return reader:check_costs(profile)
end
