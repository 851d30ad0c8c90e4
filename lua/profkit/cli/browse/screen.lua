--- The terminal as the browser draws on it: named styles and keys. All text is escaped and clipped
--- here, so no name from a profile can control the terminal.

local pk = require "profkit"
local util = require "profkit.base.util"
local wrap = require "profkit.base.wrap"

---@alias profkit.Area { top: integer, left: integer, height: integer, width: integer }

local screen = { height = 0, width = 0, has_colour = false }

---@type profkit.Terminal
local terminal
local styles, is_utf8 = {}, false

-- stylua: ignore
local ASCII = {
  ["…"] = "~", ["─"] = "-", ["│"] = "|", ["┬"] = "+", ["├"] = "|", ["└"] = "`", ["▏"] = "|",
  ["→"] = ">", ["‹"] = "<", ["›"] = ">", ["µ"] = "u",
  ["▁"] = ".", ["▂"] = ":", ["▃"] = "-", ["▄"] = "=", ["▅"] = "+", ["▆"] = "*", ["▇"] = "%", ["█"] = "#",
}

-- stylua: ignore
local KEYS = {
  [8] = "backspace", [9] = "tab", [10] = "enter", [13] = "enter", [27] = "escape", [32] = "space",
  [127] = "backspace", KEY_NPAGE = "page_down", KEY_PPAGE = "page_up", KEY_DC = "delete",
}

local DEFAULT, BLACK, RED, GREEN, YELLOW, BLUE, CYAN, WHITE = -1, 0, 1, 2, 3, 4, 6, 7

---Each style that has colours: its foreground, and its background among 8 colours and among 256.
local COLOURS = {
  hot = { RED },
  warm = { YELLOW },
  good = { GREEN },
  accent = { CYAN },
  flame1 = { BLACK, YELLOW, 222 },
  flame2 = { BLACK, RED, 216 },
  flame3 = { BLACK, YELLOW, 215 },
  flame4 = { BLACK, RED, 223 },
  grew = { BLACK, RED, 210 },
  shrank = { BLACK, BLUE, 111 },
  same = { BLACK, WHITE, 252 },
  found = { BLACK, CYAN, 123 },
}

---Raises unless there is a terminal to browse in.
---@param instead string what to use without one
function screen.check(instead)
  if not pk.system.terminal_width(io.stdout) then
    util.raise("browse needs a terminal; without one, use %s", instead)
  elseif not package.searchpath("profkit.terminal", package.cpath) then
    util.raise("browse needs ncursesw: install libncurses-dev and build again, or use %s", instead)
  end
end

function screen.open()
  terminal = require "profkit.terminal"
  io.stdout:flush()
  local colours, detail = terminal.open()
  if not colours then
    util.raise("cannot browse, because %s; use the report top, calltree or lines", detail)
  end
  is_utf8, screen.has_colour = detail == true, colours >= 8 and (os.getenv "NO_COLOR" or "") == ""
  styles = {
    bold = terminal.BOLD,
    faint = terminal.DIM,
    selected = terminal.REVERSE,
    marked = terminal.UNDERLINE,
    hot = terminal.BOLD,
    found = terminal.BOLD | terminal.UNDERLINE,
  }
  for pair, name in ipairs(screen.has_colour and util.sorted_keys(COLOURS) or {}) do
    local colour = COLOURS[name]
    styles[name] = terminal.colour(pair, colour[1], colour[colours >= 256 and 3 or 2] or DEFAULT)
  end
end

function screen.close()
  terminal.close()
end

function screen.erase()
  screen.height, screen.width = terminal.erase()
end

---@param character string
---@return string
local function in_ascii(character)
  return ASCII[character] or ("?"):rep(pk.text.width(character))
end

---Any bytes as printable text that is no wider than `width`.
---@param text string
---@param width integer
---@param keep number? as for pk.text.shorten
---@return string
function screen.fit(text, width, keep)
  return pk.text.shorten(pk.text.printable(text), width, keep)
end

---@param row integer
---@param column integer
---@param text string any bytes
---@param style string?
---@param width integer? the text is cut or padded to this
---@return integer column the one after the text
function screen.put(row, column, text, style, width)
  local room = math.min(width or screen.width, screen.width - column + 1)
  if room < 1 then
    return column
  end
  text = screen.fit(text, room)
  local used = pk.text.width(text)
  text = width and text .. (" "):rep(room - used) or text
  text = is_utf8 and text or text:gsub(" ?±", "+-"):gsub("[\xc2-\xf4][\x80-\xbf]*", in_ascii)
  terminal.put(row, column, text, styles[style] or 0)
  return column + (width and room or used)
end

---Sends what was drawn.
---@param cursor integer? its column in the last row, if it is to be seen
function screen.show(cursor)
  terminal.show(screen.height, cursor or 1, cursor ~= nil)
end

function screen.invalidate()
  terminal.invalidate()
end

---@return boolean
function screen.has_key()
  return terminal.has_key()
end

---Waits for a key.
---@return string key a character, one such as "^U", or a name such as "page_down"
---@return integer row of the mouse
---@return integer column
function screen.key()
  local key, row, column = terminal.key()
  if not key then
    error("interrupted!", 0) -- the terminal has gone, which ends the browser as Ctrl-C does
  elseif KEYS[key] then
    key = KEYS[key]
  elseif type(key) == "string" then
    key = key:gsub("^KEY_", ""):lower()
  else
    key = key < 32 and "^" .. string.char(key + 64) or utf8.char(key)
  end
  return key, row or 0, column or 0
end

---Breaks text at spaces into lines that fit a width.
---@param text string
---@param width integer
---@return string[]
function screen.wrap(text, width)
  return wrap(pk.text.printable(text), width)
end

return screen
