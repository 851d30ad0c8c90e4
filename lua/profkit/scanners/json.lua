--- input:scan_json: walks a JSON document of any size, from the front, holding little of it.

local core = require "profkit.core"
local head = require "profkit.scanners.json.head"
local text = require "profkit.layout.text"
local util = require "profkit.util"

local cjson = require("cjson").new()

---@class profkit.RecordOptions
---@field numbers? string[] fields to pick out: "id", a list "children[]", or a list "ticks[].line"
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
---@field private unclosed? boolean
local Json = { __name = "profkit.JsonScanner" }
Json.__index = Json

local HEAD_SIZE, MAX_NUMBERS, RECORDS_PER_TICK = 64 * 1024, 8, 16384
-- stylua: ignore
local KINDS = {
  ["{"] = "object", ["["] = "array", ['"'] = "string", t = "boolean", f = "boolean", n = "null",
}

---Deals with the scanner's having given nothing, if that was for a fault.
---@private
function Json:check()
  local expected, is_in_record = self.scanner:fault()
  if not expected or self.is_cut then
    return
  end
  local found = self.input:peek(24)
  if found ~= "" then
    self.input:fail(("expected %s, not %s"):format(expected, text.quote(found)))
  end
  self.is_cut = true
  if is_in_record or not self.unclosed then
    self.builder:warn(self.input:locate "the file is cut off; only its whole records were read")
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
  if not decoded and not util.is_interrupt(value) then
    decoded, value = pcall(cjson.decode, without_half_pairs(json))
  end
  if util.is_interrupt(not decoded and value) then
    error(value, 0)
  elseif not decoded then
    self.input:fail(("expected valid JSON, not %s"):format(text.quote(json)))
  end
  return value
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
    return self:check()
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
      return self:check()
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
    return self.scanner:step(depth) and place or self:check()
  end
end

---Reads the next value, an array of numbers.
---@return number[]
function Json:numbers()
  local depth, list = self.scanner:enter(false), {}
  while self.scanner:numbers(depth, list) do
    self.input:tick()
  end
  self:check()
  return list
end

---Tells the scanner which fields to look for. Gives a table for it to fill with each list.
---@private
---@param options profkit.RecordOptions
---@return table[]
function Json:select(options)
  local lists = {}
  self.scanner:forget()
  for i, path in ipairs(options.numbers or {}) do
    local key, member = path:match "^(.*)%[%]%.?(.*)$"
    if i > MAX_NUMBERS then
      util.raise("at most %d fields can be picked out of a record", MAX_NUMBERS)
    end
    self.scanner:field(key or path, false, key ~= nil, member or "", options.places)
    lists[i] = {}
  end
  for _, key in ipairs(options.keep or {}) do
    self.scanner:field(key, true, false, "")
  end
  return lists
end

---Iterates over the next value, an array. For each element it gives what `read` made of it (false
---for nothing), then each of `numbers`: nil if absent or null, false if not numeric. Lists are
---reused. An element that is not an object goes to `read` whole.
---@param options profkit.RecordOptions
---@return fun(): any, ...
function Json:records(options)
  local scanner, record, read = self.scanner, self.scanner.record, options.read
  local depth, lists, answers, count = scanner:enter(false), self:select(options), {}, 0
  return function()
    local number, fresh, a, b, c, d, e, f, g, h = record(scanner, depth, lists)
    if fresh then
      local kept = self:decode(fresh)
      answers[number] = not read and kept or read and read(kept) or false
    elseif not number then
      self.unclosed = options.unclosed
      return self:check()
    end
    count = count + 1
    if count % RECORDS_PER_TICK == 0 then
      self.input:tick()
    end
    return answers[number], a, b, c, d, e, f, g, h
  end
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

---Reads to the end of the document, and warns if more follows.
function Json:finish()
  self.scanner:step(0)
  self:check()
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
  local chatter = input:read((head.start(input:peek(HEAD_SIZE)) or 1) - 1):match "%S[^\r\n]*"
  if chatter then
    builder:warn(
      ("%s: skipped the text above the JSON, from %s"):format(input.name, text.quote(chatter))
    )
  end
  local scanner = core.json(input.stream)
  return setmetatable({ input = input, builder = builder, scanner = scanner, is_cut = false }, Json)
end
