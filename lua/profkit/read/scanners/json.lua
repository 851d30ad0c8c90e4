--- input:scan_json: walks a JSON document of any size, from the front, holding little of it.

local columns = require "profkit.base.column"
local core = require "profkit.core"
local head = require "profkit.read.scanners.json.head"
local limits = require "profkit.base.limits"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.JsonRecordOptions
---@field numbers? (string|integer)[] fields to pick out, or places in an array; for `columns`, also lists: "children[]", "ticks[].line", "[]"
---@field places? integer moves their decimal point right, and rounds them to integers
---@field keep? string[] the fields for `read`; all others are passed over
---@field read? fun(kept: any): any what each distinct set of kept fields means; by default, itself
---@field unclosed? boolean the file may end between elements, with no warning
---@field required? string[] for `columns`: those of `numbers` that may not be absent or null
---@field repair? fun(value: any, field: string|integer, meaning: any): number? for `columns`: what stands for a field that does not fit
---@field texts? string[] for `columns`: fields, or members of them such as "args.url", to give as JSON text
---@field tree? string for `columns`: the key under which each element holds its children

---A fault in the text ends the parse. If the text is only cut off, every loop ends instead.
---@class profkit.JsonScanner
---@field is_cut boolean the file has ended before the document
---@field private input profkit.Input
---@field private builder profkit.Builder
---@field private stream? profkit.core.Input of a text that is not the input
---@field private later_texts string[] the next last
---@field private scanner profkit.core.Json
---@field private since_progress integer
local Json = { __name = "profkit.JsonScanner" }
Json.__index = Json

local HEAD_SIZE, MAX_NUMBERS, ELEMENTS_PER_TICK = 64 * 1024, 8, 16384
local MAX_MEANINGS = 1 << 17
local WHOLE_RECORD, OWN_KEY = -1, -2 -- as in csrc/scan/json_records.h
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
  local found = (self.stream or self.input):peek(24)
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

---@private
---@param json string
---@param undecoded table<string, true>?
---@return any
function Json:decode(json, undecoded)
  local value = core.decode_json(json, undecoded)
  if value == nil then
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

---Tells the scanner which fields of records to look for. It forgets the records that it has seen.
---@private
---@param options profkit.JsonRecordOptions
---@param reuses_numbers boolean? lets the scanner forget old records, which bounds the cache
function Json:declare(options, reuses_numbers)
  local scanner, is_required = self.scanner, util.set(options.required or {})
  scanner:reset(reuses_numbers, options.tree)
  for i, path in ipairs(options.numbers or {}) do
    local list, member = tostring(path):match "^(.*)%[%]%.?(.*)$"
    local element = math.type(path) and path
      or list == "" and WHOLE_RECORD
      or path == "(key)" and OWN_KEY
      or nil
    if i > MAX_NUMBERS then
      util.raise("at most %d fields can be picked out of a record", MAX_NUMBERS)
    end
    local key = list or tostring(path)
    scanner:field(key, false, list ~= nil, is_required[path], member or "", options.places, element)
  end
  for _, path in ipairs(options.texts or {}) do
    local key, member = path:match "^([^.]*)%.?(.*)$"
    scanner:field(key, false, false, false, member, nil, nil, true)
  end
  for _, key in ipairs(options.keep or {}) do
    scanner:field(key, true, false, false, "")
  end
end

---@private
---@param kept_text string
---@param options profkit.JsonRecordOptions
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
---@param options profkit.JsonRecordOptions
---@return fun(): any, ...
function Json:records(options)
  local scanner, record = self.scanner, self.scanner.record
  self:declare(options, true)
  local depth, cache = scanner:enter(false), {}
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

---Asks the parser about the fields of the last element that are not numbers.
---@private
---@param options profkit.JsonRecordOptions
---@param misfits integer a bit for each
---@param meaning any
function Json:repair(options, misfits, meaning)
  if not options.repair then
    self:reject("numbers for " .. table.concat(options.numbers, ", "))
  end
  local record = self:record()
  for i, path in ipairs(options.numbers) do
    if misfits >> (i - 1) & 1 == 1 then
      local list, value = tostring(path):match "^(.*)%[%]", nil
      if path == "(key)" then
        value = self:decode(self.scanner:key())
      elseif list == "" then
        value = record
      elseif type(record) == "table" then
        value = record[list or path]
      end
      local number = options.repair(value, path, meaning)
      if number and not list then
        self.scanner:replace(i, number)
      end
    end
  end
end

---Hands over the columns that have been read.
---@private
---@param options profkit.JsonRecordOptions
---@param meanings table<integer, any> by the number of the kept fields
---@return any ...
function Json:take_columns(options, meanings)
  local numbers <close>, parents = self.scanner:column(0)
  local results = { numbers:map(meanings) }
  for i, path in ipairs(options.numbers or {}) do
    local values, lengths = self.scanner:column(i)
    results[i + 1] = tostring(path):find "%[%]"
        and setmetatable({ values = values, lengths = lengths }, LIST)
      or values
  end
  local texts = options.texts and self.scanner:texts()
  for _ in ipairs(options.texts or {}) do
    local places = self.scanner:column(#results)
    results[#results + 1] = columns.naming(places, texts)
  end
  results[#results + 1] = options.tree and parents
  return table.unpack(results)
end

---Iterates over the next value, an array, and gives what `columns` would for a block of elements at a
---time, so that memory stays small.
---@param options profkit.JsonRecordOptions
---@param size number? about how many elements make a block
---@return fun(): profkit.Column?, ...
function Json:blocks(options, size)
  local scanner, meanings, asks, is_done = self.scanner, {}, {}, false
  size = options.tree and math.huge or size or ELEMENTS_PER_TICK
  self:declare(options)
  local has_keys = util.set(options.numbers or {})["(key)"]
  local depth = options.tree and 0 or scanner:enter(has_keys)
  return function()
    if is_done then
      return scanner:reset()
    elseif #meanings > MAX_MEANINGS then
      meanings, asks = {}, {}
      self:declare(options)
    end
    local total, own_count = 0, 0
    while total < size and not is_done do
      local count, misfits, number, new_text = scanner:columns(depth, asks)
      if not count or options.tree then -- a tree's open nodes come after the cut
        self:check_fault(options.unclosed)
      end
      if new_text then
        local meaning = self:read_kept(new_text, options)
        meanings[number] = meaning
        if type(meaning) == "function" then
          asks[number] = meaning
        end
      end
      if count then
        if asks[number] then
          own_count = own_count + 1
          meanings[-own_count], number = asks[number](), -own_count
          scanner:replace(0, number)
        end
        if misfits ~= 0 then
          self:repair(options, misfits, meanings[number])
        end
        total = total + count
        self:advance(count)
      elseif self.later_texts[1] and not options.tree then
        local _ <close> = self.stream
        self.stream = core.input(table.remove(self.later_texts))
        scanner:restart(self.stream)
        depth = scanner:enter(has_keys)
      else
        is_done = true
      end
    end
    return self:take_columns(options, meanings)
  end
end

---Reads what `records` would iterate over, all at once and far faster: a column of what `read` made of
---each element, then one for each of `numbers` and `texts`, and for a tree the places of parents. A list gives the
---`values` of all elements in one column, with its `lengths` by element and the `places` by value. If
---`read` gives a function, that is called for each such element, may use `record`, and gives its meaning.
---@param options profkit.JsonRecordOptions
---@return profkit.Column meanings
---@return any ...
function Json:columns(options)
  local results = { self:blocks(options, math.huge)() }
  self.scanner:reset()
  return table.unpack(results)
end

---All of the element that `records` has just given, decoded.
---@param undecoded table<string, true>? the keys, at any depth, whose values stay JSON text
---@return any
function Json:record(undecoded)
  local _, json = self.scanner:last()
  return self:decode(json or util.raise "record is for use inside a loop over records", undecoded)
end

---A scanner of some JSON that `record` left as text. Given a list of arrays, `columns` and `blocks` read
---them as one.
---@param texts string|string[]
---@return profkit.JsonScanner
function Json:scan(texts)
  texts = type(texts) == "table" and texts or { texts }
  local stream = core.input(texts[1] or "[]")
  local own = {
    stream = stream,
    scanner = core.json(stream, limits.memory),
    is_cut = false,
    later_texts = {},
  }
  for i = #texts, 2, -1 do
    table.insert(own.later_texts, texts[i])
  end
  return setmetatable(util.merged(self, own), Json)
end

---Ends the parse, because the element that `records` has just given is not what was expected.
---@param expected string
function Json:reject(expected)
  local start, json = self.scanner:last()
  self.input:fail(
    ("expected %s, not %s"):format(expected, text.quote(json or "")),
    not self.stream and start or nil
  )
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
  local _ <close> = self.stream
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
    later_texts = {},
  }, Json)
end
