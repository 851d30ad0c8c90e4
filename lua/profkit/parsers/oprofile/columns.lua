--- Turns opreport's line of column titles into the grammar of the rows under it.

local lpeg = require "lpeg"

local C, Cg, Cmt, Cp, Ct, P, R, S =
  lpeg.C, lpeg.Cg, lpeg.Cmt, lpeg.Cp, lpeg.Ct, lpeg.P, lpeg.R, lpeg.S

---The list holds a count of samples and its percentage for each class.
---@class profkit.OprofileRow
---@field [integer] number
---@field file? string
---@field line? integer
---@field image? string
---@field app? string
---@field symbol? string

---@class profkit.OprofileColumns
---@field classes integer how many columns of samples there are
---@field row fun(line: string): profkit.OprofileRow? reads a symbol's row
---@field detail fun(line: string): profkit.OprofileRow? reads an address's row, which has no names
---@field is_diff boolean

local blank, digit = S " \t", R "09"
local blanks, word = blank ^ 0, (1 - blank) ^ 1
local gap = blank ^ 1 + -1
local count = digit * digit ^ -17
local percent = digit ^ 1 * ("." * digit ^ 0) ^ -1 * ("e" * S "+-" * digit ^ 1) ^ -1

local line_number = ":" * digit * digit ^ -8 * #gap
local location = P "(no location information)"
  + Cg((1 - line_number) ^ 1, "file") * ":" * Cg(digit ^ 1 / tonumber, "line")
local mapping = word * " (tgid:" * (1 - P ")") ^ 1 * ")"

local function position_and_number(numeral, position)
  return position, tonumber(numeral)
end

---Each gives the position of the next column, then the value if it is one to keep.
local FIGURES = {
  ["vma"] = R("09", "af") ^ 1 * gap,
  ["samples"] = C(count) * gap * Cp() / position_and_number,
  ["cum. samples"] = digit ^ 1 * gap,
  ["%"] = C(percent) * gap * Cp() / position_and_number,
  ["cum. %"] = percent * gap,
  ["diff %"] = word * gap,
}

local title = P "cum. " ^ -1 * (P "samples" + "%") + "vma" + "diff %" + "linenr info"
local function titled(name, key)
  return Cg(Ct(Cp() * name * blank ^ 1 * Cp()), key) ^ -1
end
local titles = Ct(
  (C(title) * blank ^ 1) ^ 1
    * titled("image name", "image")
    * titled("app name", "app")
    * "symbol name"
    * blanks
    * -1
)
local symbol = Cg(word * (blank ^ 1 * word) ^ 0, "symbol")

---A name that fits its column is padded, so may hold spaces. A longer one ends at the first.
---@param key string
---@param span integer[]? where the column and the next one start
---@return table
local function name_column(key, span)
  if not span then
    return P(true)
  end
  local width = span[2] - span[1]
  local is_padded = width > #key + #" name "
  local padded = Cmt(1 - blank, function(line, after)
    local first, last = after - 1, after + width - 2
    return is_padded and line:find("^ %S", last) and last, line:sub(first, last):match "^.*%S"
  end)
  return Cg(C(mapping) + padded + C(word), key) * blank ^ 1
end

---Reads a column at a time: a machine may have more processors than a pattern has room for.
---@param figures string[] titles
---@param rest table the pattern of what follows them
---@return fun(line: string): profkit.OprofileRow?
local function row_reader(figures, rest)
  return function(line)
    local values, at = {}, line:find "%S"
    for _, name in ipairs(figures) do
      local after, value = FIGURES[name]:match(line, at)
      if not after then
        return nil
      end
      at, values[#values + 1] = after, value
    end
    local row = rest:match(line, at)
    return row and table.move(values, 1, #values, 1, row)
  end
end

---@param line string
---@return profkit.OprofileColumns? # nil unless the line is one of titles
return function(line)
  local found = titles:match(line)
  if not found then
    return nil
  end
  local place, order = P(true), {}
  if found[#found] == "linenr info" then
    place, found[#found] = location * gap, nil
  end
  for _, name in ipairs(found) do
    if name == "samples" or name == "%" or not FIGURES[name] then
      table.insert(order, name)
    end
  end
  local classes = #order // 2
  if classes == 0 or table.concat(order) ~= ("samples%"):rep(classes) then
    return nil
  end
  local names = name_column("image", found.image) * name_column("app", found.app)
  return {
    classes = classes,
    row = row_reader(found, Ct(place * names * symbol)),
    detail = row_reader(found, Ct(place * -1)),
    is_diff = line:find "diff %%" ~= nil,
  }
end
