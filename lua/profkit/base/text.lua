--- Names from a profile are bytes. These functions escape them for terminals, HTML, Markdown and CSV.

local core = require "profkit.core"
local private = require "profkit.base.private"
local util = require "profkit.base.util"

---@class profkit.Text
local text = {}

---Whether one string comes before another, byte by byte. Unlike `<`, it is the same in any locale.
text.precedes = core.precedes

---The number that starts at a position, if one does. It is read alike in any locale.
text.number_at = core.number_at

---Bytes as base64.
text.base64 = core.base64

---What to type in place of a selector that looks like a regular expression; otherwise nil.
---@param wanted string
---@return string?
function text.pattern_advice(wanted)
  return require "profkit.base.pattern_advice"(wanted)
end

---A word that every match of a Lua pattern has, or "". A merge runs every `detect` on every file.
---@param pattern string
---@return string
local required_word = util.memo(function(pattern)
  if pattern:find("%b", 1, true) then
    return ""
  end
  local literal = pattern:gsub("%%.", " "):gsub("%[%^?.[^]]*%]", " "):gsub(".[*?-]", " ")
  return literal:match "%w%w+" or ""
end)

---Whether some line starts with one of the Lua patterns. It is far quicker than a search for each.
---@param bytes string
---@param ... string
---@return boolean
function text.has_line(bytes, ...)
  local patterns, newline = {}, 0 ---@type string[], integer?
  for _, pattern in ipairs { ... } do
    if bytes:find(required_word(pattern), 1, true) then
      table.insert(patterns, "^" .. pattern)
    end
  end
  while newline and patterns[1] do
    for i = 1, #patterns do
      if bytes:find(patterns[i], newline + 1) then
        return true
      end
    end
    newline = bytes:find("\n", newline + 1, true)
  end
  return false
end

---@param byte string
---@return string
local function hex(byte)
  return ("\\x%02x"):format(byte:byte())
end

---Valid UTF-8: each byte that is not part of a character is written as \xNN.
---@param bytes string
---@return string
function text.utf8(bytes)
  local _, bad = utf8.len(bytes)
  if not bad then
    return bytes
  end
  local parts, at = {}, 1
  while bad do
    parts[#parts + 1] = bytes:sub(at, bad - 1) .. hex(bytes:sub(bad, bad))
    at = bad + 1
    _, bad = utf8.len(bytes, at)
  end
  return table.concat(parts) .. bytes:sub(at)
end

---Controls, line separators, overrides of direction, and the two characters that XML forbids.
---@param character string
---@return string?
local function invisible(character)
  local code = utf8.codepoint(character)
  local is_unsafe = code <= 0x9f
    or (code >= 0x2028 and code <= 0x202e)
    or (code >= 0x2066 and code <= 0x2069)
    or code == 0xfffe
    or code == 0xffff
  return is_unsafe and ("\\u{%x}"):format(code) or nil
end

---One line of valid UTF-8 with no control characters, safe for a terminal.
---@param bytes string
---@return string
function text.printable(bytes)
  if core.is_plain(bytes) then
    return bytes
  end
  return (text.utf8(bytes):gsub("[\0-\31\127]", hex):gsub("[\xc2\xe2\xef][\x80-\xbf]+", invisible))
end

local columns_of = util.memo(core.character_width)

---How many columns of a terminal a printable string takes.
---@param printable string
---@return integer
function text.width(printable)
  if core.is_plain(printable) then
    return #printable
  end
  local width = 0
  for _, code in utf8.codes(printable) do
    width = width + columns_of(code)
  end
  return width
end

---Cuts a printable string to a width, between characters, and marks the cut with an ellipsis.
---@param printable string
---@param width integer
---@param keep number? how much of what is left comes from the start: 1 (the default) to 0
---@return string
function text.shorten(printable, width, keep)
  if text.width(printable) <= width then
    return printable
  end
  local room = math.max(width - 1, 0)
  local head_room, head_end = math.floor(room * (keep or 1)), 0
  for at, code in utf8.codes(printable) do
    head_end = at - 1
    if columns_of(code) > head_room then
      break
    end
    head_room, room = head_room - columns_of(code), room - columns_of(code)
  end
  local tail_start = #printable + 1
  while keep and keep < 1 do
    local at = utf8.offset(printable, -1, tail_start)
    room = room - columns_of(utf8.codepoint(printable, at))
    if room < 0 then
      break
    end
    tail_start = at
  end
  return printable:sub(1, head_end) .. "…" .. printable:sub(tail_start)
end

---A value as a message shows it: a string printable, short and in quotes.
---@param value any
---@return string
function text.quote(value)
  if type(value) == "string" then
    return "'" .. text.shorten(text.printable(value:sub(1, 400)), 60) .. "'"
  elseif type(value) == "table" or type(value) == "function" then
    return "a " .. type(value)
  end
  return tostring(value)
end

---Text in which no path starts with a directory. Only an absolute directory is removed.
---@param bytes string
---@param directory string
---@return string
function text.without_directory(bytes, directory)
  local absolute = private.absolute_directory(directory)
  return absolute and private.without_directory(bytes, absolute) or bytes
end

---"1 file", "2 files".
---@param count integer
---@param noun string
---@return string
function text.plural(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }

---Text for HTML or XML, in content or in a quoted attribute.
---@param bytes string
---@return string
function text.xml(bytes)
  return (text.printable(bytes):gsub("[&<>\"']", ENTITIES))
end

---Text that GitHub turns into a mention, an issue's link, an emoji or a URL. It does so after it has
---rendered the Markdown, so a backslash does not prevent it. A code span does.
local AUTOLINKS = { "@.", "#%d", "[Gg][Hh]%-%d", ":[%w_+-]+:", "://", "www%." }

---@param word string of the characters that an autolink can have
---@return string
local function markdown_word(word)
  for _, pattern in ipairs(AUTOLINKS) do
    if word:find(pattern) then
      return "`" .. word .. "`"
    end
  end
  -- Between letters, underscores mean nothing; escaping those would make most names hard to read.
  local escaped = word:gsub("(%w?)(_+)()", function(before, underscores, after)
    if before == "" or not word:find("^%w", after) then
      return before .. underscores:gsub("_", "\\_")
    end
  end)
  return (escaped:gsub("^#", "\\#"))
end

---Text for Markdown, in a line or in a table's cell.
---@param bytes string
---@return string
function text.markdown(bytes)
  local escaped = text.printable(bytes):gsub("([^%w@#:/._+-]*)([%w@#:/._+-]*)", function(gap, word)
    return gap:gsub("[\\`*[%]|~$]", "\\%0"):gsub("[&<>]", ENTITIES) .. markdown_word(word)
  end)
  -- At the start of a line, these would begin a block of code, a rule or a list.
  escaped = escaped:gsub("^ ", "&#32;"):gsub("^[+=-]%f[^+=%d-]", "\\%0"):gsub("^[=-][=-]", "\\%0")
  return (escaped:gsub("^(%d+)([.)])%f[ \0]", "%1\\%2"))
end

---One field of CSV. A spreadsheet would run text that starts like a formula, so that gets a quote.
---@param bytes string
---@return string
function text.csv(bytes)
  local field = text.printable(bytes):gsub("^ *[=+@-]", "'%0")
  return field:find '[",;]' and '"' .. field:gsub('"', '""') .. '"' or field
end

return text
