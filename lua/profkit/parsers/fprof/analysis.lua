--- Reads the terms of an fprof analysis into a graph.
---
--- Each call is listed under its caller and under its callee; only the second is read. With the
--- option `totals`, paragraphs for all processes together come first. They count only if no
--- process follows.

local module = (...):match "^(.*)%."
local Window = require(module .. ".window")
local erlang = require(module .. ".erlang")
local lpeg = require "lpeg"
local pk = require "profkit"

local C, Cp, R, S = lpeg.C, lpeg.Cp, lpeg.R, lpeg.S
local number_at = pk.text.number_at

local space, atom, digits, number = erlang.space, erlang.atom, erlang.digits, erlang.number
local comma = ("," + space * ",") * space

local function tuple(first, ...)
  for _, field in ipairs { ... } do
    first = first * comma * field
  end
  return "{" * space * first * space * "}"
end

local function list(element)
  return "[" * space * (element * space * ("," * space * element * space) ^ 0) ^ -1 * "]"
end

local count = R "09" * R "09" ^ -17
local row_name = tuple(atom, atom, digits) + atom + erlang.string
local any_row = tuple(Cp() * row_name * Cp(), Cp() * count, Cp() * number, Cp() * number)
-- A row as fprof writes it takes far fewer steps to match, so that form is tried first.
local usual_name = Cp() * "{" * atom * "," * atom * "," * digits * "}" * Cp()
local column = "," * S " " ^ 0 * Cp()
local time = column * digits * "." * digits
local row = "{" * usual_name * column * count * time * time * "}" + any_row

---Gives each caller's row, then the function's own, and where it ends. A row is five positions:
---where its name starts and stops, and where each figure starts.
local paragraph = space
  * (tuple(list(row), row, erlang.flat_list) + row)
  * space
  * erlang.full_stop
  * Cp()
local long_paragraph = lpeg.Ct(paragraph)
local heading = "[" * space * tuple(C(atom + erlang.string), C(count), number + atom, number)
local options = "{" * space * "analysis_options"
local before_fault = (row / 0 + space * S "{}[]," * space) ^ 0
local atom_text = #S "'" * atom / erlang.text + C(atom)
local name_parts = tuple(atom_text, atom_text, C(digits))

---Captures are quickest to gather from Lua's stack, but a very long term would overflow it.
---@param text string
---@param at integer
---@return integer[] # empty if no whole paragraph is there
local function paragraph_at(text, at)
  return #text < 1 << 20 and { paragraph:match(text, at) } or long_paragraph:match(text, at) or {}
end

---Stands in for the caller of whatever was running when the trace began. It is no function.
local UNKNOWN, NO_HANDLE = "undefined", 0

---@class profkit.FprofReader
---@field window profkit.FprofWindow
---@field builder profkit.Builder
---@field handles profkit.core.Memo by the term that names the function
---@field fn table reused for each new function
---@field detail profkit.Detail its labels are those of the current process
---@field pending? string[] paragraphs before the first process, added only if none follows
---@field calls integer so far in this analysis
---@field total_calls? integer the calls that its totals give
local Reader = {}
Reader.__index = Reader

---The handle of a function whose term is not in `handles`.
---@param term string
---@return integer
function Reader:new_handle(term)
  local erlang_module, name, arity = name_parts:match(term)
  self.fn.name = name and ("%s:%s/%s"):format(erlang_module, name, arity) or erlang.text(term)
  self.fn.module = erlang_module
  local handle = term == UNKNOWN and NO_HANDLE or self.builder:fn(self.fn)
  self.handles:add(term, handle)
  return handle
end

---@param text string
---@param fields integer[] of a paragraph in it
function Reader:add(text, fields)
  local builder, detail, handles, last = self.builder, self.detail, self.handles, #fields - 5
  local find, own = handles.find, number_at(text, fields[last + 4])
  detail.calls, detail.total = number_at(text, fields[last + 2]), number_at(text, fields[last + 3])
  self.calls = self.calls + detail.calls
  local first, after = fields[last], fields[last + 1]
  local callee = find(handles, text, first, after) or self:new_handle(text:sub(first, after - 1))
  if callee == NO_HANDLE and own == 0 then
    return
  end
  callee = callee == NO_HANDLE and builder:fn { name = UNKNOWN } or callee
  builder:cost(callee, own, detail)
  for i = 1, last - 1, 5 do
    first, after = fields[i], fields[i + 1]
    local caller = find(handles, text, first, after) or self:new_handle(text:sub(first, after - 1))
    if caller ~= NO_HANDLE then
      detail.calls = number_at(text, fields[i + 2])
      detail.total = number_at(text, fields[i + 3])
      detail.self = number_at(text, fields[i + 4])
      builder:call(caller, callee, detail)
    end
  end
end

---Ends an analysis. With the option `append`, a file holds several.
---@param at integer
function Reader:close_analysis(at)
  for _, text in ipairs(self.pending or {}) do
    self:add(text, paragraph_at(text, 1))
  end
  if self.total_calls and self.calls ~= self.total_calls then
    local message = "the analysis is cut off or damaged: it lists %d calls, but its totals say %d"
    self.builder:cut(self.window:locate(at, message:format(self.calls, self.total_calls)))
  end
  self.pending, self.calls, self.total_calls, self.detail = {}, 0, nil, {}
end

---Reads a whole term that is not a paragraph.
---@param at integer
function Reader:other_term(at)
  local text = self.window.text
  local name, calls = heading:match(text, at)
  if name == "totals" then
    self:close_analysis(at)
    self.total_calls = tonumber(calls)
  elseif name then
    self.pending = nil
    self.detail.labels = self.builder:labels { process = erlang.text(name) }
  elseif not options:match(text, at) then
    local fault = before_fault:match(text, at)
    local found = pk.text.quote(text:match("^[^\r\n]*", fault))
    self.window:fail(fault, "expected a row {Function, CNT, ACC, OWN}, not " .. found)
  end
end

---Reads or skips what is at `start`, which is not a whole paragraph.
---@param start integer
---@return integer? # where to go on from; nil at the end
function Reader:read_other(start)
  local window = self.window
  local at = space:match(window.text, start)
  local is_term = window.text:find("^[[{]", at)
  local after, fault
  if is_term then
    after, fault = erlang.skip_term(window.text, at)
  else -- such as the "Done!" and the prompt that follow an analysis printed in the shell
    after = window.text:find("\n", at, true)
  end
  if fault then
    window:fail(after --[[@as integer]], fault)
  elseif not after and window:advance(start) then
    return 1
  elseif is_term and after then
    self:other_term(at)
  elseif is_term then
    self.builder:cut(window:locate(at, "the file is cut off; its last record is left out"))
  end
  return after
end

---@param input profkit.Input
---@param is_first_term fun(line: string): boolean
---@return profkit.Profile?, string?
return function(input, is_first_term)
  local builder <close> =
    input:builder { metrics = { { name = "time", unit = "ms", waits = true } } }
  input:skip_text_above(builder, is_first_term, function(line)
    return pk.text.has_line(line, "%%", "%S*%d> ", "Processing data", "Creating output") -- the shell's
  end)
  local handles <close> = pk.memo()
  local window = Window.new(input)
  local reader = { window = window, builder = builder, handles = handles, calls = 0 }
  reader.fn, reader.detail, reader.pending = {}, {}, {}
  setmetatable(reader, Reader)
  local at, is_empty = 1, true
  while at do
    local fields = paragraph_at(window.text, at)
    local after = fields[#fields]
    if after and reader.pending then
      table.insert(reader.pending, window.text:sub(at, after - 1))
    elseif after then
      reader:add(window.text, fields)
    end
    at, is_empty = after or reader:read_other(at), is_empty and not after
  end
  if is_empty then
    local cause = reader.total_calls
        and "it is cut off, or was made with neither details nor totals"
      or "it is cut off, or is not from fprof:analyse"
    return nil, window:locate(#window.text, "expected a function's figures: " .. cause)
  end
  reader:close_analysis(#window.text)
  return builder:finish()
end
