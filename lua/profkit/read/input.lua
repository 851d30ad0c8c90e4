--- What a parser reads from: a stream of lines or bytes that knows where it is.

local Builder = require "profkit.model.builder"
local core = require "profkit.core"
local limits = require "profkit.base.limits"
local outputs = require "profkit.base.outputs"
local temporary = require "profkit.base.temporary"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@alias profkit.Progress fun(done: integer, size: integer?) bytes so far, and of how many if known

---@class profkit.Input
---@field name string
---@field stream profkit.core.Input for profkit's own scanners
---@field may_lack_newline boolean a last line with no newline is no sign of a cut
---@field needs? profkit.Needs if not everything
---@field is_from_record? boolean `profkit record` ran the profiler that wrote it
---@field is_empty? boolean
---@field has_no_samples? boolean it is whole, and is refused only for that
---@field detected_as? string the format, if that was found from the content
---@field failure? string what `fail` was told, which needs no position in the parser's source
---@field scan_lines fun(self, read: fun(line: string): integer?, boolean?): fun(): profkit.Column?
---@field scan_numbers fun(self, options: profkit.NumberLineOptions): fun(): profkit.Column?, profkit.Column
---@field scan_indented fun(self, start: string, indent_bytes: string?): profkit.IndentedTree
---@field scan_joined fun(self, builder: profkit.Builder, options: profkit.JoinedOptions?)
---@field scan_json fun(self, builder: profkit.Builder): profkit.JsonScanner
---@field scan_spans fun(self, builder: profkit.Builder): profkit.Spans
---@field private file? file* to be closed with it
---@field path? string
---@field seekable? file*
---@field private size? integer
---@field private max_heap_kilobytes number of the Lua heap
---@field private progress? profkit.Progress
local Input = { __name = "profkit.Input" }
Input.__index = Input

local LINES_PER_TICK, STOPS_PER_TICK = 16384, 256
local BLOCK, MAX_COPY = 1 << 20, 16 << 30
---This many lines, such as a prompt and a banner, are allowed above data of any size.
local FREE_LINES_ABOVE = 3

---@param source string|file*
---@param fields { name: string, path?: string, file?: file*, size?: integer, progress?: profkit.Progress }
---@return profkit.Input
function Input.new(source, fields)
  local input = setmetatable(fields, Input) --[[@as profkit.Input]]
  input.stream = core.input(source)
  if type(source) ~= "string" then
    outputs.note_input(fields.name, fields.path == fields.name and fields.path or source)
  end
  input.may_lack_newline = type(source) == "string" -- string literals often do
  input.max_heap_kilobytes = collectgarbage "count" + limits.memory / 1024
  return input
end

---An input for a document that this one holds in a string. Keep it in a `<close>` variable.
---@param content string
---@return profkit.Input
function Input:embedded(content)
  return Input.new(content, { name = self.name })
end

function Input:__close()
  local _ <close> = self.stream
  local _ <close> = self.file
end

---As `pk.builder`, but it does not keep what nothing will ask of this file.
---@param options table?
---@return profkit.Builder
function Input:builder(options)
  return Builder.new(util.merged({ needs = self.needs }, options))
end

---A warning with the advice that its reader can follow. `profkit record` chooses a profiler's flags
---itself, so its user gets `for_record` in place of `advice`, or none.
---@param message string
---@param advice string
---@param for_record string?
---@return string
function Input:_with_advice(message, advice, for_record)
  if self.is_from_record then
    return for_record and message .. "; " .. for_record or message
  end
  return message .. "; " .. advice
end

---Reports progress. Scanners and `lines` do so by themselves.
function Input:tick()
  if self.progress then
    self.progress(self.stream:state "source_bytes", self.size)
  end
end

---Ends the parse if Lua has come to hold more than the memory limit since the input was opened.
function Input:check_memory()
  if collectgarbage "count" > self.max_heap_kilobytes then
    self:fail "the file is over the memory limit (profkit.limits.memory)"
  end
end

---The next `size` bytes, or as many as are left, without reading them.
---@param size integer
---@return string
function Input:peek(size)
  return self.stream:peek(size)
end

---Reads `size` bytes, or as many as are left. With no size, reads all that are left.
---@param size integer?
---@return string
function Input:read(size)
  local blocks = { self.stream:read(size or BLOCK) }
  while not size and #blocks[#blocks] == BLOCK do
    if #blocks * BLOCK > limits.memory then
      self:fail "the file is over the memory limit (profkit.limits.memory)"
    end
    blocks[#blocks + 1] = self.stream:read(BLOCK)
    self:tick()
  end
  return #blocks == 1 and blocks[1] or table.concat(blocks)
end

---When the file was last changed, in seconds since 1970; nil for a pipe or a string.
---@return integer?
function Input:modified()
  local kind, time = core.stat(self.path or "")
  return kind == "file" and time or nil
end

---Up to `size` bytes from anywhere, for perf.data, which is described at its end. What is not a
---plain file is first copied to one, so the first call must come before anything is read.
---@param offset integer
---@param size integer
---@return string
function Input:_read_at(offset, size)
  local file = self.seekable or self:as_plain_file()
  self.seekable = file
  local position = file:seek()
  local bytes = file:seek("set", offset) and file:read(size)
  file:seek("set", position)
  return bytes or ""
end

---@private
---@return file*
function Input:as_plain_file()
  if self.file and self:modified() then
    self.seekable = self.file
    if self:_read_at(0, 8) == self:peek(8) then
      return self.file
    end
  end
  local copy, size = temporary(), 0
  repeat
    local block = self:read(BLOCK)
    size = size + #block
    if size > MAX_COPY or not (copy:write(block) and copy:flush()) then
      self:fail "there is no room for a temporary copy; unpack it to a file, and read that"
    end
    self:tick()
  until #block < BLOCK
  copy:seek "set"
  self:__close()
  self.file, self.size, self.stream = copy, size, core.input(copy)
  return copy
end

---Reads a line, without its LF or CRLF, and gives its number too. At the end, gives nothing.
---@return string? line
---@return integer number
function Input:line()
  return self.stream:line()
end

---The next line, without reading it.
---@return string? line
---@return integer number
function Input:peek_line()
  return self.stream:peek_line()
end

---Iterates over the lines that are left, and their numbers.
---@return fun(): string?, integer
function Input:lines()
  local stream, read = self.stream, self.stream.line
  return function()
    local line, number = read(stream)
    if line and number % LINES_PER_TICK == 0 then
      self:tick()
    end
    return line, number
  end
end

---Skips the lines before the first that `starts` accepts, such as a shell's prompt or the
---program's own output. Gives how many of them were not blank.
---@param starts fun(line: string): any
---@return integer
function Input:skip_to(starts)
  local skipped = 0
  for line in self.peek_line, self do
    if line:find "\r[^\r]" and not self:peek(#line + 2):find "\n" then
      self:fail "expected lines that end in LF or CRLF, not in CR alone"
    elseif starts(line) then
      break
    end
    skipped = skipped + (line:find "%S" and 1 or 0)
    self:line()
  end
  return skipped
end

---Skips the text above the data, up to the first line that `starts` accepts, with a warning.
---@param builder profkit.Builder
---@param starts fun(line: string): any
---@param belongs? fun(line: string): any accepts the format's own lines, such as comments
---@return string? # the first line of that text
function Input:skip_text_above(builder, starts, belongs)
  local skipped = { lines = 0, bytes = 0 }
  self:skip_to(function(line)
    if starts(line) then
      return true
    elseif line:find "%S" and not (belongs and belongs(line)) then
      skipped.first = skipped.first or line
      skipped.lines, skipped.bytes = skipped.lines + 1, skipped.bytes + #line
    end
  end)
  self:note_text_above(builder, skipped)
  return skipped.first
end

---Warns of skipped text. If it is most of the file, the format was wrongly detected, and this fails.
---@param builder profkit.Builder
---@param skipped { first: string?, lines: integer, bytes: integer }
function Input:note_text_above(builder, skipped)
  if not skipped.first then
    return
  end
  local first, format = text.quote(skipped.first), self.detected_as
  local enough = math.min(skipped.bytes, BLOCK)
  if format and skipped.lines > FREE_LINES_ABOVE and #self:peek(enough) < enough then
    local message = "%s: not a profile in a known format; it starts with %s, and only its end "
      .. "looks like %s; to read that part, give --parser %s"
    self.failure = message:format(self.name, first, format, format)
    error(self.failure, 0)
  end
  builder:warn(("%s: skipped the text above the data, from %s"):format(self.name, first))
end

---The number of the last line read, and of the bytes read, after any compression and UTF-16 are undone.
---@return integer line
---@return integer bytes
function Input:position()
  return self.stream:position()
end

---Whether the last line read had no newline, as when a file is cut off.
---@return boolean
function Input:is_unterminated()
  return self.stream:state "is_unterminated"
end

---Whether compressed or UTF-16 data has been found to stop short.
---@return boolean
function Input:is_cut()
  return self.stream:state "is_cut"
end

---A message with the file, and the line or, if none has been read, the byte.
---@param message string
---@param byte integer? a position to give instead
---@return string
function Input:locate(message, byte)
  local line, bytes = self:position()
  if line > 0 and not byte then
    return ("%s:%d: %s"):format(self.name, line, message)
  end
  return ("%s: byte %d: %s"):format(self.name, byte or bytes, message)
end

---Ends the parse: `load` returns nil and the message, with the file and the position.
---@param message string
---@param byte integer?
function Input:fail(message, byte)
  self.failure = self:locate(message, byte)
  error(self.failure, 0)
end

---Rejects the last line read. If the file stops in the middle of it, that
---is a warning and this returns; otherwise the parse fails.
---@param line string
---@param expected string
---@param builder profkit.Builder
function Input:reject(line, expected, builder)
  if not self:is_unterminated() then
    self:fail(("expected %s, not %s"):format(expected, text.quote(line)))
  end
  builder:cut(self:locate "the file is cut off; its last record is left out")
end

---Runs one of the core's scanners to the end, and yields each text that it stops at.
---@param scanner { run: fun(self: any): string, string }
---@return fun(): string?, string # "unknown" or "malformed", and the text
function Input:_stops(scanner)
  local count = 0
  return function()
    count = count + 1
    if count % STOPS_PER_TICK == 0 then -- a scanner that stops often never reports "paused"
      self:tick()
    end
    local reason, at = scanner:run()
    while reason == "paused" do
      self:tick()
      reason, at = scanner:run()
    end
    return reason ~= "ended" and reason or nil, at
  end
end

-- input:scan_NAME is the module profkit.read.scanners.NAME, loaded when first used.
for _, name in ipairs { "lines", "numbers", "indented", "joined", "json", "spans" } do
  rawset(Input, "scan_" .. name, function(...)
    return require("profkit.read.scanners." .. name)(...)
  end)
end

return Input
