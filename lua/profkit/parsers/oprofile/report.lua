--- Reads the rows of an opreport. Only those that are not indented are self cost.

local module = (...):match "^(.*)%."
local pk = require "profkit"
local read_heading = require(module .. ".heading")

local ROW = "a row with the columns named in the heading"

---A call is listed under its caller and again under its callee, unless a threshold hid one.
---@class profkit.OprofileCall
---@field caller integer
---@field callee integer
---@field above profkit.OprofileRow[] its rows among the callee's callers
---@field below profkit.OprofileRow[] its rows among the caller's callees

---@class profkit.OprofileReader
---@field input profkit.Input
---@field builder profkit.Builder
---@field columns profkit.OprofileColumns
---@field classes profkit.OprofileClass[]
---@field listed integer[] by class, the samples so far
---@field lower_bound number[] by class, a lower bound of all samples, worked out from the percentages
---@field calls profkit.OprofileCall[]
---@field call_at table<string, profkit.OprofileCall>
---@field callers profkit.OprofileRow[] those waiting for their symbol's row
---@field rule? string the first line of dashes
---@field symbol? profkit.OprofileRow the row that indented ones now belong to
local Reader = {}
Reader.__index = Reader

---@param row profkit.OprofileRow
---@return integer
function Reader:fn(row)
  -- The column of images is left out when each is its own application.
  local image = row.image or row.app
  return self.builder:fn { name = row.symbol, file = row.file, line = row.line, module = image }
end

---Iterates over a row's cost and labels in each class where it has samples, or else in the last.
---@param row profkit.OprofileRow
---@param app string?
---@return fun(): profkit.Cost?, table<string, string>?
function Reader:class_costs(row, app)
  local i, is_empty = 0, true
  return function()
    repeat
      i = i + 1
    until row[2 * i - 1] ~= 0 or (is_empty and i == #self.classes)
    local class = self.classes[i]
    if class then
      is_empty = false
      local labels = { app = app }
      if class.key then
        labels[class.key] = class.value
        labels.thread = labels.tid
      end
      return { [class.metric] = row[2 * i - 1] }, next(labels) and labels
    end
  end
end

---Adds the current symbol's samples, less those that the rows of its addresses have added.
function Reader:close_symbol()
  local row = self.symbol
  self.symbol = nil
  if row then
    for cost, labels in self:class_costs(row, row.app) do
      self.builder:cost(self:fn(row), cost, { labels = labels })
    end
  end
end

---@param row profkit.OprofileRow
function Reader:open_symbol(row)
  self:close_symbol()
  self.symbol = row
  for i = 1, #self.classes do
    local samples, percent = row[2 * i - 1], row[2 * i]
    self.listed[i] = (self.listed[i] or 0) + samples
    self.lower_bound[i] = math.max(self.lower_bound[i] or 0, samples / (percent + 0.0001) * 100)
  end
end

---@return number # the largest fraction of a class's samples that no row lists
function Reader:unlisted()
  local largest = 0
  for i, lower_bound in ipairs(self.lower_bound) do
    largest = math.max(largest, (lower_bound - self.listed[i]) / math.max(lower_bound, 1))
  end
  return largest
end

---Moves an address's samples from its symbol to its source line.
---@param row profkit.OprofileRow
function Reader:detail(row)
  local symbol = self.symbol --[[@as profkit.OprofileRow]]
  for i = 1, #row, 2 do
    symbol[i] = symbol[i] - row[i]
    if symbol[i] < 0 then
      self.input:fail "expected the addresses of a symbol to have no more samples than it has"
    end
  end
  local file = row.file ~= symbol.file and row.file or nil
  for cost, labels in self:class_costs(row, symbol.app) do
    self.builder:cost(self:fn(symbol), cost, { labels = labels, file = file, line = row.line })
  end
end

---@param line string
---@return boolean? fits
function Reader:flat_line(line)
  local detail = self.symbol and line:find "^%s" and self.columns.detail(line)
  if detail then
    self:detail(detail)
    return true
  end
  local row = not line:find "^%s" and self.columns.row(line)
  if row then
    self:open_symbol(row)
    -- With rows missing as well as the last newline, the name is likely to be cut short.
    if self.input:is_unterminated() and self:unlisted() > 0 then
      self.symbol = nil
    end
    return self.symbol ~= nil
  end
end

---@param caller profkit.OprofileRow
---@param callee profkit.OprofileRow
---@return profkit.OprofileCall
function Reader:call(caller, callee)
  local from, to = self:fn(caller), self:fn(callee)
  local key = ("%d %d "):format(from, to) .. (callee.app or "")
  local call = self.call_at[key]
  if not call then
    call = { caller = from, callee = to, above = {}, below = {} }
    self.call_at[key], self.calls[#self.calls + 1] = call, call
  end
  return call
end

---@param line string
---@return boolean? fits
function Reader:graph_line(line)
  if line:find "^%-%-%-" then
    self:close_symbol()
    self.rule = self.rule or line
    return self.callers[1] == nil and not (self.input:is_unterminated() and #line < #self.rule)
  end
  local row = not self.input:is_unterminated() and self.columns.row(line)
  if not row or (self.symbol and line:find "^%S") then
    return false
  elseif line:find "^%S" then
    self:open_symbol(row)
    for _, caller in ipairs(self.callers) do
      table.insert(self:call(caller, row).above, caller)
    end
    self.callers = {}
  elseif not self.symbol then
    table.insert(self.callers, row)
  elseif row.symbol ~= self.symbol.symbol .. " [self]" then
    table.insert(self:call(self.symbol, row).below, row)
  end
  return true
end

function Reader:add_calls()
  for _, call in ipairs(self.calls) do
    for _, row in ipairs(call.below[1] and call.below or call.above) do
      for cost, labels in self:class_costs(row, row.app) do
        self.builder:call(call.caller, call.callee, { total = cost, labels = labels })
      end
    end
  end
end

---@param input profkit.Input
---@return profkit.Profile?, string?
return function(input)
  local builder <close> = input:builder { metrics = {} }
  local columns, classes = read_heading(input, builder)
  local reader = { input = input, builder = builder, columns = columns, classes = classes }
  reader.listed, reader.lower_bound = {}, {}
  reader.calls, reader.call_at, reader.callers = {}, {}, {}
  setmetatable(reader, Reader)
  input:skip_to(function(line)
    return line:find "%S"
  end)
  local is_graph = (input:peek_line() or ""):find "^%-" ~= nil
  local read_line, is_whole = is_graph and reader.graph_line or reader.flat_line, true
  builder:take_shape(is_graph and "graph" or "flat")
  for line in input:lines() do
    if line:find "%S" and not read_line(reader, line) then
      input:reject(line, ROW, builder)
      is_whole = false
    end
  end
  if is_whole and (not reader.listed[1] or is_graph and (reader.symbol or reader.callers[1])) then
    builder:cut(input:locate "the file is cut off")
  elseif is_whole and reader:unlisted() > 0 and not columns.is_diff then
    local message = "%s: about %s%% of the samples are in no row: opreport left them out, as "
      .. "with --threshold, or the file is cut off"
    local percent = pk.units.decimal("%.2g", math.min(reader:unlisted() * 100, 99))
    builder:cut(message:format(input.name, percent), "maybe")
  elseif is_whole and not is_graph and input:is_unterminated() then
    builder:cut(input:locate "the file may be cut off: its last line has no newline", "maybe")
  end
  if columns.is_diff then
    builder:warn(input.name .. ": this report compares two profiles; only the second is read")
  end
  reader:close_symbol()
  reader:add_calls()
  return builder:finish()
end
