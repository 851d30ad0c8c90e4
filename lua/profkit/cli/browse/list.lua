--- A cursor in a list that scrolls, moved by the keys of `less`.

---@class profkit.List
---@field count integer
---@field cursor integer
---@field first integer the first item on the screen
---@field height integer
local List = {}
List.__index = List

---@param count integer
---@param cursor integer?
---@return profkit.List
function List.new(count, cursor)
  return setmetatable({ count = count, cursor = cursor or 1, first = 1, height = 1 }, List)
end

---@param place integer
function List:go(place)
  self.cursor = math.max(math.min(place, self.count), 1)
end

---Scrolls to the cursor: just enough after a step, and to the middle after a jump.
---@param height integer
---@return integer first
---@return integer last
function List:window(height)
  height = math.max(height, 1)
  local first, cursor = self.first, self.cursor
  if cursor < first - 1 or cursor > first + height then
    first = cursor - height // 2
  end
  first = math.min(math.max(first, cursor - height + 1), cursor, self.count - height + 1)
  self.first, self.height = math.max(first, 1), height
  return self.first, math.min(self.first + height - 1, self.count)
end

-- stylua: ignore
local STEPS = { down = 1, j = 1, ["^N"] = 1, up = -1, k = -1, ["^P"] = -1 }
-- stylua: ignore
local PAGES = {
  page_down = 1, space = 1, f = 1, ["^F"] = 1, ["^D"] = 0.5,
  page_up = -1, b = -1, ["^B"] = -1, ["^U"] = -0.5,
}
local WHEEL = { wheel_down = 3, wheel_up = -3 }
local ENDS = { home = 0, g = 0, ["<"] = 0, ["end"] = 1, G = 1, [">"] = 1 }

---@param key string
---@return boolean is_used
function List:key(key)
  local scroll = WHEEL[key] or PAGES[key] and math.ceil(PAGES[key] * self.height)
  if scroll then
    self.first = self.first + scroll
    self:go(self.cursor + scroll)
  elseif STEPS[key] then
    self:go(self.cursor + STEPS[key])
  elseif ENDS[key] then
    self:go(ENDS[key] * self.count)
  else
    return false
  end
  return true
end

---The next place that passes a test, going round at the ends.
---@param count integer
---@param from integer
---@param direction integer 1 or -1
---@param test fun(place: integer): any
---@return integer?
function List.next_match(count, from, direction, test)
  for distance = 1, count do
    local place = (from - 1 + distance * direction) % count + 1
    if test(place) then
      return place
    end
  end
end

---Moves the cursor to the next place that passes a test.
---@param test fun(place: integer): any
---@param direction integer? 1 or -1; without one, the search starts at the top
---@return integer? place
function List:find(test, direction)
  local place = List.next_match(self.count, direction and self.cursor or 0, direction or 1, test)
  self:go(place or self.cursor)
  return place
end

return List
