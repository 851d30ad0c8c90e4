--- A flame graph, with its root at the top. In a comparison, colours show what grew and shrank.

local List = require "profkit.cli.browse.list"
local frames_of = require "profkit.reports.shared.frames"
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

local THRESHOLD = 0.02 -- percent
local NOTABLE_CHANGE = 0.05 -- of a frame's cost
local MOVES = { k = "up", j = "down", wheel_up = "up", wheel_down = "down" }

---@param frames profkit.Frames
---@return table<integer, integer> parents
---@return table<integer, integer[]> children
local function link(frames)
  local parents, children, path = {}, { [0] = {} }, { [0] = 0 }
  for i = 1, frames.count do
    parents[i], children[i], path[frames.depth[i]] = path[frames.depth[i] - 1], {}, i
    table.insert(children[parents[i]], i)
  end
  return parents, children
end

---@param frames profkit.Frames
---@param i integer
---@return string
local function name_of(frames, i)
  return i == 0 and "all" or pk.text.printable(frames.fn[i].name)
end

---@param frames profkit.Frames
---@param i integer
---@return string
local function colour_of(frames, i)
  if frames.base then
    local change = frames.total[i] - frames.base[i]
    return math.abs(change) <= frames.width[i] * NOTABLE_CHANGE and "same"
      or change > 0 and "grew"
      or "shrank"
  end
  local name = name_of(frames, i)
  return "flame" .. (#name + (name:byte(#name // 2 + 1) or 0)) % 4 + 1
end

---@param frames profkit.Frames
---@param i integer
---@param profile profkit.Profile
---@return string
local function figures_of(frames, i, profile)
  local function amount(cost)
    return (frames.estimated and "~" or "") .. pk.units.format(cost, profile.unit)
  end
  local total = frames.total[i]
  if frames.base then
    return ("%s → %s  "):format(amount(frames.base[i]), amount(total))
  end
  return ("%s %s, self %s  "):format(
    amount(total),
    pk.units.percent(total, profile.percent_base),
    amount(frames.self[i])
  )
end

---@param browser profkit.Browser
---@param page profkit.Page
---@return profkit.View
return function(browser, page)
  local diff = browser.session.diff
  local profile = diff and diff.new or browser.session.profile
  local frames = frames_of(profile, { threshold = THRESHOLD, base = diff and diff.base })
  local parents, children = link(frames)
  local view =
    { hint = "arrows move  Enter zoom  Escape out  5 source  F focus", notes = frames.notes }
  local selected, zoomed, list, top = 0, 0, List.new(1), 1
  local levels, boxes, laid_width = {}, {}, nil
  page.as_flags = { output = "flame.svg" }

  ---Gives a box to each frame that is at least a column wide: by depth in `levels`, and in `boxes`.
  local function lay_out(width)
    levels, boxes, laid_width = {}, {}, width
    local function add(i, left, right)
      local level = levels[frames.depth[i] + 1] or {}
      boxes[i] = { frame = i, left = left + 1, width = right - left, place = #level + 1 }
      levels[frames.depth[i] + 1], level[#level + 1] = level, boxes[i]
    end
    local above = zoomed
    while above do
      add(above, 0, width)
      above = parents[above]
    end
    local scale, queue, starts = width / frames.width[zoomed], { zoomed }, { [zoomed] = 0 }
    for _, parent in ipairs(queue) do
      local start = starts[parent]
      for _, i in ipairs(children[parent]) do
        local stop = start + frames.width[i] * scale
        local left, right = math.floor(start + 0.5), math.floor(stop + 0.5)
        if right > left then
          add(i, left, right)
          queue[#queue + 1], starts[i] = i, start
        end
        start = stop
      end
    end
  end

  local function zoom(i)
    zoomed = i
    lay_out(laid_width)
  end

  local function select_frame(i)
    selected = i
    if not boxes[i] then
      zoom(parents[i] or 0)
    end
    if not boxes[i] then
      zoom(i)
    end
  end

  lay_out(screen.width)
  for i = 1, browser.subject and frames.count or 0 do
    local is_wider = selected == 0 or frames.width[i] > frames.width[selected]
    if boxes[i] and is_wider and pk.identity(frames.fn[i]) == pk.identity(browser.subject) then
      selected = i
    end
  end

  local function draw_level(y, level)
    local names = util.map(level, function(box)
      return name_of(frames, box.frame)
    end)
    level.short = level.short or pk.names.short_names(names)
    for i, box in ipairs(level) do
      local style = box.frame == selected and "selected"
        or browser.matches and browser.matches(names[i]) and "found"
        or colour_of(frames, box.frame)
      local room = box.width - (screen.has_colour and 1 or 2)
      box.text = box.text or pk.names.fit(names[i], level.short[names[i]], room)
      local text = box.text
      text = screen.has_colour and "▏" .. text
        or room < 0 and "|"
        or "[" .. text .. (" "):rep(room - pk.text.width(text)) .. "]"
      screen.put(y, box.left, text, style, box.width)
    end
  end

  function view.draw(area)
    if area.width ~= laid_width then
      lay_out(area.width)
      select_frame(selected)
    end
    list.count, list.cursor, top = #levels, frames.depth[selected] + 1, area.top
    local first, last = list:window(area.height - 1)
    for depth = first, last do
      draw_level(top + depth - first, levels[depth])
    end
    local y = top + area.height - 1
    local x = screen.put(y, 2, figures_of(frames, selected, profile), "bold")
    screen.put(y, x, pk.text.shorten(name_of(frames, selected), area.width - x + 1, 0.5))
  end

  function view.row()
    return selected > 0 and frames.fn[selected] or nil
  end

  function view.search(matches, direction)
    local found = List.next_match(frames.count, selected, direction, function(i)
      return matches(frames.fn[i].name)
    end)
    select_frame(found or selected)
    return found
  end

  function view.key(key, y, x)
    key = MOVES[key] or key
    if key == "up" then
      selected = parents[selected] or 0
    elseif key == "down" then
      select_frame(children[selected][1] or selected)
    elseif key == "left" or key == "right" then
      local level = levels[frames.depth[selected] + 1]
      local box = level[boxes[selected].place + (key == "left" and -1 or 1)]
      selected = box and box.frame or selected
    elseif key == "enter" then
      zoom(selected)
    elseif (key == "escape" or key == "backspace") and zoomed ~= 0 then
      zoom(0)
      while not boxes[selected] do
        selected = parents[selected]
      end
    elseif key == "g" or key == "home" then
      selected = 0
    elseif key == "press" then
      local level = y >= top and y < top + list.height and levels[list.first + y - top]
      for _, box in ipairs(level or {}) do
        if x >= box.left and x < box.left + box.width then
          if box.frame == selected then
            zoom(selected)
          end
          selected = box.frame
        end
      end
    else
      return false
    end
    return true
  end

  return view
end
