--- Reads gprof's tables as they are printed, and passes over the prose around them.

local pk = require "profkit"
local lpeg = require "lpeg"

local Cc, Cg, Ct, P, R, S = lpeg.Cc, lpeg.Cg, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S

---One line of either table.
---@class profkit.GprofRow
---@field name string with its source position, if gprof was asked for that
---@field index? string
---@field cycle? boolean it is a member of one
---@field percent? number
---@field self? number
---@field children? number
---@field calls? integer
---@field recursive_calls? integer

---@class profkit.GprofListing
---@field flat profkit.GprofRow[]
---@field entries profkit.GprofRow[] the call graph's primary lines
---@field arcs { caller: profkit.GprofRow, callee: profkit.GprofRow, row: profkit.GprofRow }[]
---@field index string[] the lines of the index by name
---@field period? number
---@field dimension? string what was sampled: nearly always seconds

local WHOLE_CYCLE = "^<cycle %d+ as a whole>$"

local blank, digit = S " \t", R "09"
local blanks, gap, digits = blank ^ 0, blank ^ 1, digit ^ 1
local decimal = digits * "." * digits
local function amount(key)
  return Cg(decimal / tonumber, key) * gap
end
local function count(key)
  return Cg(digit * digit ^ -17 / tonumber, key)
end

local cycle = " <cycle " * digits * ">" * Cg(Cc(true), "cycle")
-- A function that was asked to be left out has its index in parentheses.
local index = " [" * Cg(digits, "index") * "]" + " (" * Cg(digits, "index") * ")"
local function named(suffix)
  local ending = cycle ^ -1 * suffix * blanks * -1
  return Cg((1 - blank) * (gap * (1 - blank) - ending + (1 - blank)) ^ 0, "name") * ending
end

local per_call = count "calls" * gap * decimal * gap * decimal * gap
local flat_figures = amount "percent" * decimal * gap * amount "self" * (per_call + -digit)
local flat_row = Ct(blanks * flat_figures * named(index ^ -1))
local times = amount "self" * amount "children"
local called = count "calls" * ("+" * count "recursive_calls") ^ -1 * gap
-- The leading index is cut to six characters, so the trailing one is used.
local primary_line =
  Ct(blanks * "[" * digits * P "]" ^ -1 * gap * decimal * gap * times * called ^ -1 * named(index))
local arc_line =
  Ct(blanks * times ^ -1 * count "calls" * (S "/+" * digits) ^ -1 * gap * named(index))
-- Xtensa's gprof puts a line such as `(K) (K)` under the titles: the second is that of self cost.
local multiplier = "(" * (lpeg.C(S "KMG") / { K = 1000, M = 1000000, G = 1000000000 }) * ")"
local multipliers = Ct((blanks * multiplier) ^ 1) * blanks * -1
local ignored = blanks * (P "<spontaneous>" + "called/total")

---@class profkit.GprofReader: profkit.GprofListing
---@field input profkit.Input
---@field seen table<table, boolean> the tables so far
---@field parents profkit.GprofRow[] those waiting for their primary line
---@field entry? profkit.GprofRow the primary line that children now belong to
---@field percent number the sum of the flat profile's
---@field factor? integer what the current table's costs are multiplied by
---@field has_graph_heading? boolean
---@field seconds? number the total, as the call graph's heading gives it
local Reader = {}
Reader.__index = Reader

---Whether the flat profile's percentages fall short of 100 by more than their rounding.
---@return boolean
function Reader:is_flat_short()
  local rounding = self.flat[1] and self.flat[1].index and 0.05 or 0.005
  return self.percent > 0 and self.percent + rounding * #self.flat < 99.9
end

---@param grammar table
---@param line string
---@return profkit.GprofRow?
function Reader:row(grammar, line)
  local row = grammar:match(line)
  if self.factor and row and row.self then
    row.self = math.floor(row.self * self.factor + 0.5)
    row.children = row.children and math.floor(row.children * self.factor + 0.5)
  end
  return row
end

---@param line string
---@return boolean fits
function Reader:multiplier_line(line)
  local factors = multipliers:match(line)
  if factors then
    self.factor = factors[2] or factors[1]
  end
  return factors ~= nil
end

---@param line string
---@return boolean fits
function Reader:flat_line(line)
  local row = self:row(flat_row, line)
  if not row then
    return self:multiplier_line(line)
  end
  self.percent = self.percent + row.percent
  -- With rows missing as well as the last newline, the name is likely to be cut short.
  if self.input:is_unterminated() and self:is_flat_short() then
    return false
  end
  table.insert(self.flat, row)
  return true
end

---@param caller profkit.GprofRow
---@param callee profkit.GprofRow
---@param row profkit.GprofRow
function Reader:arc(caller, callee, row)
  if not self.entry.name:find(WHOLE_CYCLE) then
    table.insert(self.arcs, { caller = caller, callee = callee, row = row })
  end
end

---@param line string
---@return boolean fits
function Reader:graph_line(line)
  if line:find "^%s*%-%-%-" then
    self.entry = nil
    return self.parents[1] == nil
  end
  local entry = not self.entry and self:row(primary_line, line)
  local row = not entry and self:row(arc_line, line)
  if entry then
    self.entry = entry
    if not entry.name:find(WHOLE_CYCLE) then
      table.insert(self.entries, entry)
    end
    for _, parent in ipairs(self.parents) do
      self:arc(parent, entry, parent)
    end
    self.parents = {}
  elseif row and self.entry then
    self:arc(self.entry, row, row)
  elseif row then
    table.insert(self.parents, row)
  end
  return (entry or row or ignored:match(line)) ~= nil or self:multiplier_line(line)
end

---@param line string
---@return boolean fits
function Reader:index_line(line)
  local fits = line:find "^%s*[[(]%d" ~= nil
  if fits then
    table.insert(self.index, line)
  end
  return fits
end

local FLAT = { read = Reader.flat_line, row = "a flat profile" }
local GRAPH = { read = Reader.graph_line, row = "a call graph" }
local INDEX = { read = Reader.index_line }

-- Xtensa's gprof has titles of its own, and counts cycles or other events.
local TITLES = {
  { "^%s*time +seconds +seconds +calls ", FLAT },
  { "^%s*%% +(%a+) +%1 +calls +/call ", FLAT },
  { "^%s*index +%% ?time +self ", GRAPH },
  { "^%s*index +%% +self +children ", GRAPH, dimension = "cycles" },
  { "^%s*Index by function name", INDEX },
}

---@param line string
---@return any
local function starts_report(line)
  for _, title in ipairs(TITLES) do
    if line:find(title[1]) then
      return true
    end
  end
  return line:find "^%s*[Ff]lat profile:"
    or line:find "^%s*[Cc]all graph"
    or line:find "^%s*Each sample counts as "
    or line:find "^%s*granularity: "
    or line:find "^%s*%% +cumulative "
    or ignored:match(line)
end

---The index lists every function that has calls or time.
---@return boolean
function Reader:is_index_short()
  local listed = {}
  for _, line in ipairs(self.index) do
    for number in line:gmatch "[[(](%d+)[])] " do
      listed[number] = true
    end
  end
  for _, entry in ipairs(self.entries) do
    if not listed[entry.index] and (entry.self > 0 or (entry.calls or 0) > 0) then
      return true
    end
  end
  return false
end

---Whether the file's last line is one of the index, and ends in a whole name.
---@param line string
---@return boolean
function Reader:ends_index(line)
  local number, name = line:match "^.*[[(](%d+)[])] (.*%S)"
  if not number or line ~= self.index[#self.index] then
    return false
  end
  for _, entry in ipairs(self.entries) do
    if entry.index == number then
      return name == entry.name or name:match "^(.*) %([^()]*%)$" == entry.name
    end
  end
  return name:find "^<cycle %d+>$" ~= nil
end

---@param last_line string
---@return string? part what the report lacks
---@return "maybe"? doubt it could also be whole
function Reader:missing_part(last_line)
  local upper_bound = 0 -- of the total, as each self time is rounded
  for _, entry in ipairs(self.entries) do
    upper_bound = upper_bound + entry.self + 0.005
  end
  if self.seen[GRAPH] and not self.seen[INDEX] then
    return "the file is cut off before the index that ends a call graph"
  elseif self.has_graph_heading and not self.seen[GRAPH] then
    return "the file is cut off at the start of its call graph"
  elseif self:is_index_short() then
    return "the file is cut off in its index, so static functions may lack their files"
  elseif self:is_flat_short() then
    return ("the flat profile adds up to only %s: the rest was left out or cut off"):format(
      pk.units.percent(self.percent, 100)
    ),
      "maybe"
  elseif not (self.flat[1] or self.entries[1]) then
    return "the report lists no functions", "maybe"
  elseif not self.flat[1] and upper_bound < 0.99 * (self.seconds or 0) then
    return ("the call graph leaves out functions that took some of its %s seconds"):format(
      pk.units.exact(self.seconds)
    ),
      "maybe"
  elseif
    self.input:is_unterminated()
    and last_line:find "%S"
    and not self:ends_index(last_line)
  then
    return "the file may be cut off: its last line has no newline", "maybe"
  end
end

---Reads a line outside the tables.
---@param line string
---@return table? # the table that it is the title of
function Reader:other_line(line)
  local period, dimension = line:match "^Each sample counts as (%S+) (.*)%."
  local percent, whole = line:match "^granularity: .* for ([%d.]+)%% of ([%d.]+) seconds"
  self.seconds = tonumber(whole) or self.seconds
  if tonumber(period) then
    self.period, self.dimension = tonumber(period), dimension
  elseif not self.period and tonumber(whole) and (tonumber(percent) or 0) >= 0.1 then
    -- Both figures are rounded, and clocks tick at round rates.
    self.period = tonumber(("%.1g"):format(tonumber(percent) / 100 * tonumber(whole)))
  end
  self.has_graph_heading = self.has_graph_heading or line:find "^%s*Call graph" ~= nil
  for _, title in ipairs(TITLES) do
    local found, _, event = line:find(title[1])
    if found then
      local kind = title[2]
      self.dimension, self.factor = event or self.dimension or title.dimension, nil
      if self.seen[kind] then
        self.input:fail "expected one report in a file, but a second starts here"
      end
      self.seen[kind] = true
      return kind
    end
  end
end

---@param input profkit.Input
---@param builder profkit.Builder for warnings
---@return profkit.GprofListing
return function(input, builder)
  local reader = { input = input, seen = {}, parents = {}, percent = 0 }
  reader.flat, reader.entries, reader.arcs, reader.index = {}, {}, {}, {}
  setmetatable(reader, Reader)
  input:skip_text_above(builder, starts_report)
  local section, after_blank, is_cut, last_line
  for line in input:lines() do
    local is_blank = not line:find "%S"
    if not is_blank and not (section and section.read(reader, line)) then
      -- A table ends at a blank line or a form feed, unless what follows looks like more of it.
      local has_ended = (after_blank or line:find "^\f") and not line:find "^%s*[%d[]"
      if section and section.row and not has_ended then
        input:reject(line, "a row of " .. section.row, builder)
        is_cut = true
      end
      section = reader:other_line(line)
    end
    after_blank, last_line = is_blank, line
  end
  if not (reader.seen[FLAT] or reader.seen[GRAPH]) then
    input:fail "expected the column titles of a flat profile or a call graph, in English"
  end
  local missing_part, doubt = reader:missing_part(last_line)
  if missing_part and not is_cut then
    builder:cut(input.name .. ": " .. missing_part, doubt)
  end
  return reader
end
