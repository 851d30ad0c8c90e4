--- A page of text: the help, a report that has no rows, or why a view cannot be shown.

local List = require "profkit.cli.browse.list"
local screen = require "profkit.cli.browse.screen"

---@param page { text: string, wraps?: boolean, is_aside?: boolean }
---@return profkit.View
return function(browser, page)
  local lines, list, width = {}, List.new(1), nil
  local view = { hint = "Escape goes back" }

  -- The cursor is the first line on the screen, so that every key scrolls.
  function view.draw(area)
    if area.width ~= width then
      lines, width = {}, area.width
      for line in page.text:gsub("\n$", ""):gmatch "[^\n]*" do
        local parts = page.wraps and line ~= "" and screen.wrap(line, width - 2) or { line }
        table.move(parts, 1, #parts, #lines + 1, lines)
      end
    end
    list.count, list.height = math.max(#lines - area.height + 2, 1), area.height - 1
    list:go(list.cursor)
    for i = 1, math.min(area.height - 1, #lines) do
      local line = lines[list.cursor + i - 1]
      local is_found = browser.matches and browser.matches(line)
      screen.put(area.top + i, 2, line, is_found and "found" or nil)
    end
  end

  function view.key(key)
    if page.is_aside and key == "q" then -- as in the help of less
      browser.page = table.remove(browser.history)
      return true
    end
    return list:key(key)
  end

  function view.search(matches, direction)
    local place = List.next_match(#lines, list.cursor, direction, function(at)
      return matches(lines[at])
    end)
    list:go(place or list.cursor)
    return place
  end

  return view
end
