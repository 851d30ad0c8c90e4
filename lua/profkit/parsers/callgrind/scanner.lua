--- input:scan_rows, the fast path of callgrind: rows of costs, among lines that name their function.

local core = require "profkit.core"

---@alias profkit.Register "module"|"file"|"source"|"function"|"callee_module"|"callee_file"|"callee"|"nothing"

---@class profkit.RowLayout
---@field positions integer how many numbers come before the costs
---@field line? integer which of those is the source line
---@field metrics integer[] the metric of each cost
---@field factors? table<integer, number> what to multiply each cost by
---@field copies? integer[] costs to repeat after the row's own; `metrics` and `factors` cover them too
---@field least_count? integer a smaller count of calls stands for "unknown"
---@field estimated? boolean the totals of calls are estimates
---@field labels? integer a handle from `builder:labels`

---@class profkit.RowScan
---@field private scanner profkit.core.Rows
---@field private lists table<any, integer> the place of each
local Scan = {}
Scan.__index = Scan

---Says how the rows from here on are laid out.
---@param layout profkit.RowLayout
function Scan:lay_out(layout)
  self.scanner:lay_out(
    layout.positions,
    layout.line,
    layout.least_count or 0,
    layout.estimated,
    layout.metrics,
    layout.factors or {},
    layout.copies or {},
    layout.labels
  )
end

---Says what a number in one of the `numbered` lists stands for from now on.
---@param list any
---@param number integer
---@param text string?
---@param line integer? where a function is defined
---@param column integer?
function Scan:define(list, number, text, line, column)
  self.scanner:define(self.lists[list], number, text, line, column)
end

---Forgets every answer of `line`, for when a line has come to mean something else.
function Scan:forget()
  self.scanner:forget()
end

---The handle of the function that rows now belong to.
---@return integer?
function Scan:current()
  local fn = self.scanner:state()
  return fn ~= 0 and fn or nil
end

---`line` gives a register and its text (for a function also its line and column), and is not
---asked about that line again; or true, to be asked each time; or nothing, to reject the line.
---@class profkit.RowsOptions
---@field line fun(text: string, scan: profkit.RowScan): profkit.Register|true|nil, string?, integer?, integer?
---@field call? string starts a line with a count of calls, whose total is on the next row
---@field skip? string[] up to four starts of lines to pass over
---@field numbered? table<string, { list: any, register: profkit.Register }> by form, such as "in(#)"
---@field expected? fun(text: string): string what a rejected line should have been

---@param input profkit.Input
---@param builder profkit.Builder
---@param options profkit.RowsOptions
---@return boolean whole false if the input ends before a call's row of costs
---@return boolean has_calls
return function(input, builder, options)
  local scanner <close> =
    core.rows(input.stream, builder.store, options.call, table.unpack(options.skip or {}))
  local lists, count = {}, 0
  for form, meaning in pairs(options.numbered or {}) do
    local start, finish = form:match "^(%D*)#(%D*)$"
    count = count + 1
    lists[meaning.list] = lists[meaning.list] or count
    scanner:add_form(start or "", finish or "", meaning.register, lists[meaning.list])
  end
  local scan = setmetatable({ scanner = scanner, lists = lists }, Scan)
  local function reject(text)
    input:reject(text, options.expected and options.expected(text) or "a row of numbers", builder)
  end
  for reason, text in input:_stops(scanner) do
    if reason == "malformed" then
      reject(text)
    else
      local register, name, line, column = options.line(text, scan)
      if type(register) == "string" then
        scanner:answer(text, register, name, line, column)
      elseif input:line() and not register then
        reject(text)
      end
    end
  end
  local _, awaits_row, has_calls = scanner:state()
  return not awaits_row, has_calls
end
