--- input:scan_json: walks a JSON document of any size, from the front, holding little of it.

local columns = require "profkit.base.column"
local core = require "profkit.core"
local head = require "profkit.read.scanners.json.head"
local limits = require "profkit.base.limits"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local cjson = require("cjson").new()

---@class profkit.RecordOptions
---@field numbers? (string|integer)[] fields to pick out, or places in an array; for `columns`, also lists: "children[]", "ticks[].line", "[]"
---@field places? integer moves their decimal point right, and rounds them to integers
---@field keep? string[] the fields for `read`; all others are passed over
---@field read? fun(kept: any): any what each distinct set of kept fields means; by default, itself
---@field unclosed? boolean the file may end between elements, with no warning

---A fault in the text ends the parse. If the text is only cut off, every loop ends instead.
---@class profkit.JsonScanner
---@field is_cut boolean the file has ended before the document
---@field private input profkit.Input
---@field private builder profkit.Builder
---@field private scanner profkit.core.Json
---@field private since_progress integer
local Json = { __name = "profkit.JsonScanner" }
Json.__index = Json

local HEAD_SIZE, MAX_NUMBERS, ELEMENTS_PER_TICK = 64 * 1024, 8, 16384
local WHOLE_RECORD = -1 -- as in csrc/scan/json_records.h
-- stylua: ignore
local KINDS = {
  ["{"] = "object", ["["] = "array", ['"'] = "string", t = "boolean", f = "boolean", n = "null",
}

---Fails if the scanner stopped at invalid JSON, and warns if it stopped at a cut.
---@private
---@param may_end boolean? between records
function Json:check_fault(may_end)
  local expected, is_in_record = self.scanner:fault()
  if not expected or self.is_cut then
    return
  end
  local found = self.input:peek(24)
  if found ~= "" then
    self.input:fail(("expected %s, not %s"):format(expected, text.quote(found)))
  end
  self.is_cut = true
  if is_in_record or not may_end then
    self.builder:cut(self.input:locate "the file is cut off; only its whole records were read")
  end
end

---Counts elements read. Now and then it shows progress, and checks what the parser has kept.
---@private
---@param count integer
function Json:advance(count)
  self.since_progress = self.since_progress + count
  if self.since_progress >= ELEMENTS_PER_TICK then
    self.since_progress = 0
    self.input:tick()
    self.input:check_memory()
  end
end

---JavaScript's strings may hold half of a surrogate pair, which cjson refuses.
---@param json string
---@return string
local function without_half_pairs(json)
  local lpeg = require "lpeg"
  local P, S = lpeg.P, lpeg.S
  local high = "\\u" * S "dD" * S "89abAB" * 2
  local low = "\\u" * S "dD" * S "cdefCDEF" * 2
  return lpeg.Cs((high * low + (high + low) / "\\ufffd" + "\\" * P(1) + 1) ^ 0):match(json)
end

---@private
---@param json string
---@return any
function Json:decode(json)
  local decoded, value = pcall(cjson.decode, json)
  if decoded then
    return value
  elseif util.is_interrupt(value) or value == "not enough memory" then
    error(value, 0)
  end
  local repaired = without_half_pairs(json)
  if repaired == json then
    self.input:fail(("expected valid JSON, not %s"):format(text.quote(json)))
  end
  return self:decode(repaired)
end

---What comes next, without reading it; nil at the end of the file.
---@return "object"|"array"|"string"|"number"|"boolean"|"null"|nil
function Json:kind()
  local first = self.scanner:peek()
  return KINDS[first] or (first ~= "" and "number" or nil)
end

---Reads the next value whole. Null, and a value that is cut off, give nil.
---@return any
function Json:value()
  local json, number = self.scanner:take()
  if not json or json == "null" then
    return self:check_fault()
  end
  return number and json:byte() ~= 34 and number or self:decode(json)
end

---Iterates over the keys of the next value, an object. Values left unread are passed over.
---@param options { tree?: boolean }? a `tree` does not count towards the limit on nesting
---@return fun(): string?
function Json:members(options)
  local depth = self.scanner:enter(true, options and options.tree)
  return function()
    local key = self.scanner:step(depth)
    if not key then
      return self:check_fault()
    end
    return key:find("\\", 1, true) and self:decode(key) or key:sub(2, -2)
  end
end

---Iterates over the places, from 1, of the next value, an array.
---@param options { tree?: boolean }? as for `members`
---@return fun(): integer?
function Json:elements(options)
  local depth, place = self.scanner:enter(false, options and options.tree), 0
  return function()
    place = place + 1
    self:advance(1)
    return self.scanner:step(depth) and place or self:check_fault()
  end
end

---Reads the next value, an array of numbers and nulls.
---@param places integer? as in the options of `records`
---@return profkit.Column
function Json:column(places)
  self.scanner:reset()
  local depth = self.scanner:enter(false)
  while self.scanner:numbers(depth, places) do
    self:advance(ELEMENTS_PER_TICK)
  end
  self:check_fault()
  return (self.scanner:column(1))
end

---Enters an array of records, and tells the scanner which of their fields to look for.
---@private
---@param options profkit.RecordOptions
---@param reuses_numbers boolean? lets the scanner forget old records, which bounds the cache
---@return integer depth
function Json:enter_records(options, reuses_numbers)
  self.scanner:reset(reuses_numbers)
  for i, path in ipairs(options.numbers or {}) do
    local key, member = tostring(path):match "^(.*)%[%]%.?(.*)$"
    local element = math.type(path) and path or key == "" and WHOLE_RECORD or nil
    if i > MAX_NUMBERS then
      util.raise("at most %d fields can be picked out of a record", MAX_NUMBERS)
    end
    self.scanner:field(
      key or tostring(path),
      false,
      key ~= nil,
      member or "",
      options.places,
      element
    )
  end
  for _, key in ipairs(options.keep or {}) do
    self.scanner:field(key, true, false, "")
  end
  return self.scanner:enter(false)
end

---@private
---@param kept_text string
---@param options profkit.RecordOptions
---@return any
function Json:read_kept(kept_text, options)
  local kept = self:decode(kept_text)
  if options.read then
    return options.read(kept) or false
  end
  return kept
end

---Iterates over the next value, an array. For each element it gives what `read` made of it (false
---for nothing), then each of `numbers`: nil if absent or null, false if not numeric. An element
---that is not an object goes to `read` whole.
---@param options profkit.RecordOptions
---@return fun(): any, ...
function Json:records(options)
  local scanner, record = self.scanner, self.scanner.record
  local depth, cache = self:enter_records(options, true), {}
  return function()
    local number, new_text, a, b, c, d, e, f, g, h = record(scanner, depth)
    if not number then
      return self:check_fault(options.unclosed)
    elseif new_text then
      cache[number] = self:read_kept(new_text, options)
    end
    self:advance(1)
    return cache[number], a, b, c, d, e, f, g, h
  end
end

---The `places` of a list's values are as many as the values, so they are made only when asked for.
local LIST = {}
function LIST.__index(list, key)
  if key == "places" then
    list.places = columns.range(#list.lengths):spread(list.lengths)
    return list.places
  end
end

---Reads what `records` would iterate over, all at once and far faster: a column of what `read` made of
---each element, then one for each of `numbers`. A list gives the `values` of all elements in one column,
---with its `lengths` by element and the `places` by value. If `read` gives a function, that is called for
---each such element, may use `record`, and gives its meaning.
---@param options profkit.RecordOptions
---@return profkit.Column meanings
---@return any ...
function Json:columns(options)
  local scanner, depth = self.scanner, self:enter_records(options)
  local meanings, asks, own_count = {}, {}, 0
  while true do
    local count, fits, number, new_text = scanner:columns(depth, asks)
    if not count then
      break
    elseif not fits then
      self:reject("numbers for " .. table.concat(options.numbers, ", "))
    elseif new_text then
      meanings[number] = self:read_kept(new_text, options)
      asks[number] = type(meanings[number]) == "function" and meanings[number] or nil
    end
    if asks[number] then
      own_count = own_count + 1
      meanings[-own_count] = asks[number]()
      scanner:renumber(own_count)
    end
    self:advance(count)
  end
  self:check_fault(options.unclosed)
  local numbers <close> = scanner:column(0)
  local results = { numbers:map(meanings) }
  for i, path in ipairs(options.numbers or {}) do
    local values, lengths = scanner:column(i)
    results[i + 1] = tostring(path):find "%[%]"
        and setmetatable({ values = values, lengths = lengths }, LIST)
      or values
  end
  scanner:reset()
  return table.unpack(results)
end

---All of the element that `records` has just given, decoded.
---@return any
function Json:record()
  local _, json = self.scanner:last()
  return self:decode(json or util.raise "record is for use inside a loop over records")
end

---Ends the parse, because the element that `records` has just given is not what was expected.
---@param expected string
function Json:reject(expected)
  local start, json = self.scanner:last()
  self.input:fail(("expected %s, not %s"):format(expected, text.quote(json or "")), start)
end

---Ends the parse, because the document lacks a part or is cut off before it.
---@param part string
function Json:miss(part)
  self.input:fail((self.is_cut and "the file is cut off before " or "expected ") .. part)
end

---Reads to the end of the document, and warns if more follows.
function Json:finish()
  self.scanner:step(0)
  self:check_fault()
  if self:kind() then
    local more = text.quote(self.input:peek(24))
    self.builder:warn(self.input:locate("skipped the text after the JSON, from " .. more))
  end
end

function Json:__close()
  local _ <close> = self.scanner
end

---@param input profkit.Input
---@param builder profkit.Builder takes the warnings
---@return profkit.JsonScanner
return function(input, builder)
  local above = input:read((head.start(input:peek(HEAD_SIZE)) or 1) - 1)
  local _, lines = above:gsub("%S[^\n]*", "")
  input:note_text_above(
    builder,
    { first = above:match "%S[^\r\n]*", lines = lines, bytes = #above }
  )
  return setmetatable({
    input = input,
    builder = builder,
    scanner = core.json(input.stream, limits.memory),
    is_cut = false,
    since_progress = 0,
  }, Json)
end
