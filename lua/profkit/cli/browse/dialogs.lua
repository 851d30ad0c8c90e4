--- The browser's questions: a line to type, and a menu. Each keeps the keys until it is answered.

local Grid = require "profkit.cli.browse.grid"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

local dialogs = {}

---What was typed at each prompt, oldest first.
local history_of = util.memo(function(_)
  return {}
end)

local MENU = { columns = { { field = "name", title = "" }, { field = "about", title = "" } } }

local LAST, FIRST = utf8.charpattern .. "$", "^" .. utf8.charpattern

---The text before and after the cursor, once a key has edited it.
---@param key string
---@param before string
---@param after string
---@return string, string
local function edited(key, before, after)
  if key == "backspace" then
    return before:gsub(LAST, ""), after
  elseif key == "delete" then
    return before, (after:gsub(FIRST, ""))
  elseif key == "left" then
    return before:gsub(LAST, ""), (before:match(LAST) or "") .. after
  elseif key == "right" then
    return before .. (after:match(FIRST) or ""), (after:gsub(FIRST, ""))
  elseif key == "home" or key == "^A" then
    return "", before .. after
  elseif key == "end" or key == "^E" then
    return before .. after, ""
  elseif key == "^U" or key == "^W" then
    return key == "^W" and before:gsub("%S*%s*$", "", 1) or "", after
  end
  return before .. (key == "space" and " " or utf8.len(key) == 1 and key or ""), after
end

---Reads a line at the foot of the screen.
---@param browser profkit.Browser
---@param prompt string
---@return string? line nothing if it was left empty, or with Escape
function dialogs.ask(browser, prompt)
  local history, before, after = history_of(prompt), "", ""
  local recalled = #history + 1
  while true do
    browser:draw()
    screen.put(screen.height, 1, "", nil, screen.width)
    local typed = screen.fit(prompt .. before, screen.width - 2, 0)
    local cursor = screen.put(screen.height, 1, typed)
    screen.put(screen.height, cursor, after)
    screen.show(cursor)
    local key, line = screen.key(), before .. after
    if key == "escape" or (line == "" and (key == "enter" or key == "backspace")) then
      return nil
    elseif key == "enter" then
      table.insert(history, line)
      return line
    elseif key == "up" or key == "down" then
      recalled = math.max(math.min(recalled + (key == "up" and -1 or 1), #history + 1), 1)
      before, after = history[recalled] or "", ""
    else
      before, after = edited(key, before, after)
    end
  end
end

---Has the user pick one of some rows. Typing narrows them to those whose name has that text.
---@param browser profkit.Browser
---@param title string
---@param rows table[] each with a `name`
---@param about profkit.RowsAbout? by default each row's `name` and `about` are shown
---@return table? row
function dialogs.choose(browser, title, rows, about)
  local grid, typed = Grid.new(rows, util.merged(MENU, about)), ""
  while true do
    local area = browser:draw_frame()
    screen.put(area.top, 2, title, "accent")
    grid:draw(util.merged(area, { top = area.top + 1, height = area.height - 1 }))
    local hint = "Enter picks  Escape goes back  typing narrows the list: "
    screen.show(screen.put(screen.height, screen.put(screen.height, 1, hint, "faint"), typed))
    local key, y, x = screen.key()
    local hit = key == "press" and grid:click(y, x)
    if key == "enter" or hit == "row" or hit == "again" then
      return grid:row()
    elseif key == "escape" or key == "left" then
      return nil
    elseif key == "backspace" or key == "space" or utf8.len(key) == 1 then
      typed = edited(key, typed, "")
      grid:set_rows(util.filter(rows, function(row)
        return row.name:lower():find(typed:lower(), 1, true)
      end))
      grid.list:go(1)
      grid:find(function(row)
        return row.name == typed
      end)
    else
      grid.list:key(key)
    end
  end
end

---@param browser profkit.Browser
---@param title string
---@param names string[]
---@return string? name the one that the user picked
function dialogs.choose_name(browser, title, names)
  local rows = util.map(names, function(name)
    return { name = name }
  end)
  return (dialogs.choose(browser, title, rows) or {}).name
end

return dialogs
