--- GitHub's CODEOWNERS: patterns much as in .gitignore, of which the last that matches wins.

local lpeg = require "lpeg"
local pk = require "profkit"

local P, S = lpeg.P, lpeg.S

local blank = S " \t"
local word = lpeg.C(("\\" * P(1) + (1 - blank)) ^ 1)
local rule_words = lpeg.Ct((blank ^ 0 * -P "#" * word) ^ 0)

---Whether a sequence fits a list of items, one of which may stand for any run. Going back only to
---the last such run is enough, and keeps this from taking exponential time.
---@generic T
---@param items string[]
---@param sequence T[]
---@param run string
---@param fits fun(item: string, element: T): boolean
---@return boolean
local function glob(items, sequence, run, fits)
  local item, at, last_run, resume = 1, 1, nil, 0
  while at <= #sequence do
    if items[item] == run then
      last_run, resume, item = item, at, item + 1
    elseif items[item] and fits(items[item], sequence[at]) then
      item, at = item + 1, at + 1
    elseif last_run then
      resume = resume + 1
      item, at = last_run + 1, resume
    else
      return false
    end
  end
  while items[item] == run do
    item = item + 1
  end
  return item > #items
end

---@param text string
---@param pattern string
---@return string[]
local function split(text, pattern)
  local pieces = {}
  for piece in text:gmatch(pattern) do
    pieces[#pieces + 1] = piece
  end
  return pieces
end

---@param pattern string
---@param name string
---@return boolean
local function fits_name(pattern, name)
  if not pattern:find "[*?\\]" then
    return pattern == name
  end
  local function fits(item, character)
    return item == "?" or item:match "^\\?(.+)" == character
  end
  return glob(split(pattern, "\\?" .. utf8.charpattern), split(name, utf8.charpattern), "*", fits)
end

---A pattern as components for `glob`. It also takes all that is under what it names, except that on
---GitHub `docs/*` stops at the files directly in docs.
---@param pattern string
---@return string[]
local function components_of(pattern)
  local components = split(pattern, "[^/]+")
  local last = components[#components]
  if not pattern:find "/." then
    table.insert(components, 1, "**")
  end
  if pattern:find "/$" or last == "**" then
    components[#components + 1] = "*"
  end
  if not pattern:find "/%*$" then
    components[#components + 1] = "**"
  end
  return components
end

---Why GitHub would skip a line, if it would.
---@param words string[] a pattern, then its owners
---@return string?
local function syntax_error(words)
  local unescaped = words[1]:gsub("\\.", "_")
  if unescaped:find "^!" or words[1]:find "^\\#" then
    return "a pattern cannot start with ! or \\#"
  elseif unescaped:find "%[.*%]" then
    return "a pattern has no [ ] ranges; write \\[ and \\] for brackets"
  elseif unescaped:find "%*%*%*" then
    return "a pattern has no ***"
  end
  for i = 2, #words do
    local owner = words[i]
    local is_account = owner:find "^@[%w_-]+$" or owner:find "^@[%w_-]+/[%w_.-]+$"
    if not (is_account or owner:find "^[^@]+@[%w.-]+%.%w+$") then
      return "an owner is @user, @org/team or an email address, not " .. pk.text.quote(owner)
    end
  end
end

---@param file string
---@param warnings string[] gets one for each line that GitHub would skip
---@return fun(path: string): string? # the owners of a path, with spaces between them
return function(file, warnings)
  local input <close>, problem = pk.open(file)
  if not input then
    error(problem, 0)
  end
  local rules = {}
  for line in input:lines() do
    local words = rule_words:match(line)
    local fault = words[1] and syntax_error(words)
    if fault then
      warnings[#warnings + 1] = input:locate("skipped, as on GitHub: " .. fault)
    elseif words[1] then
      rules[#rules + 1] =
        { components = components_of(words[1]), owners = words[2] and table.concat(words, " ", 2) }
    end
  end
  return function(path)
    local names = split(path, "[^/]+")
    for i = #rules, 1, -1 do
      if glob(rules[i].components, names, "**", fits_name) then
        return rules[i].owners
      end
    end
  end
end
