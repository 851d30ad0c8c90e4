--- The text that stands for a function where its name does not fit. This is the one shortener: the
--- browser is sent short names, and label.js only fits them.

local text = require "profkit.base.text"

local label = {}

local MIN_ROOM, MAX_WIDTH, MAX_HINT = 3, 1000, 24
---With this much room, a name that must be cut keeps its end too.
local ROOM_FOR_BOTH_ENDS = 10
local BREAK = "\u{200b}" -- a zero-width space
-- After a dot, these mark a compiler's copy of the function before it.
local SUFFIXES = { isra = true, constprop = true, part = true, cold = true }

---What Python's profilers wrap a function in C with.
---@param name string
---@return string?
local function python_builtin(name)
  local method, class = name:match "^<method '([^']*)' of '([^']*)' objects>$"
  return method and class .. "." .. method or name:match "^<built%-in %l+ (.+)>$"
end

---A name without its arguments, and with a break after each qualifier that may be dropped.
---@param name string printable
---@param simplify fun(name: string): string
---@return string
local function short_name(name, simplify)
  local is_address = name:find "^%b[]$" -- such as [libc.so.6+0x1f00], whose dots part no qualifiers
  if is_address or not name:find "[:./\\<([]" then
    return name
  end
  local short = python_builtin(name) or simplify(text.shorten(name, MAX_WIDTH))
  short = short:gsub("(%w)(%b[])", function(before, brackets)
    return brackets ~= "[]" and before or nil -- operator[] and new[] keep theirs
  end)
  local stop = short:find(" ", 1, true) or #short
  short = short:gsub("%f[:./\\]()([:./\\]+)()", function(start, separator, at)
    if short:find("^func%d", at) or SUFFIXES[short:match("^[%w_]*", at)] or separator == ".." then
      stop = 0
    elseif at <= stop and short:find("^[%w_)]", start - 1) and short:find("^[%a_(~]", at) then
      return separator .. BREAK
    end
  end)
  return short
end

---Gives each of some different names the words in which it first parts from the others.
---@param group { words: string[], hints: string[] }[]
---@param at integer the first word that may differ
local function add_hints(group, at)
  local parts, by_word
  repeat
    parts, by_word = {}, {}
    for _, member in ipairs(group) do
      local word = member.words[at] or ""
      if not by_word[word] then
        by_word[word], parts[#parts + 1] = {}, word
      end
      table.insert(by_word[word], member)
    end
    at = at + 1
  until #parts > 1 or parts[1] == ""
  for _, word in ipairs(parts) do
    if word ~= "" then
      for _, member in ipairs(by_word[word]) do
        table.insert(member.hints, word)
      end
      if #by_word[word] > 1 then
        add_hints(by_word[word], at)
      end
    end
  end
end

---Overloads and instances of a template have one short name, so each gets what sets it apart.
---@param list string[]
---@param short_of table<string, string>
local function tell_apart(list, short_of)
  local group = {}
  for i, name in ipairs(list) do
    group[i] = { words = {}, hints = {} }
    for word in text.shorten(name, MAX_WIDTH):gmatch "[%w_\x80-\xff]*[*&]*" do
      if word ~= "" then
        table.insert(group[i].words, word)
      end
    end
  end
  add_hints(group, 1)
  for i, name in ipairs(list) do
    local hint = text.shorten(table.concat(group[i].hints, " "), MAX_HINT, 0.5)
    if hint ~= "" then
      short_of[name] = ("%s‹%s›"):format(short_of[name], hint)
    end
  end
end

---Takes out the breaks after which a name would read as another does.
---@param short_of table<string, string>
local function keep_needed_qualifiers(short_of)
  local uses = {}
  for _, short in pairs(short_of) do
    for at in (BREAK .. short):gmatch("()" .. BREAK) do
      local tail = short:sub(at --[[@as integer]])
      uses[tail] = (uses[tail] or 0) + 1
    end
  end
  for name, short in pairs(short_of) do
    short_of[name] = short:gsub(BREAK .. "()", function(at)
      return uses[short:sub(at)] > 1 and "" or nil
    end)
  end
end

---Short names that differ wherever the names do.
---@param list string[] printable; they may repeat
---@param simplify fun(name: string): string
---@return table<string, string>
function label.short_names(list, simplify)
  local short_of, namesakes = {}, {}
  for _, name in ipairs(list) do
    if not short_of[name] then
      local short = short_name(name, simplify)
      short_of[name], namesakes[short] = short, namesakes[short] or {}
      table.insert(namesakes[short], name)
    end
  end
  for _, group in pairs(namesakes) do
    if #group > 1 then
      tell_apart(group, short_of)
    end
  end
  keep_needed_qualifiers(short_of)
  return short_of
end

---Drops the arguments, then qualifiers from the left, then the middle or the end, until a name fits.
---@param name string printable
---@param short string its short name
---@param room integer columns
---@return string
function label.fit(name, short, room)
  if room < MIN_ROOM then
    return ""
  elseif text.width(name) <= room then
    return name
  end
  while text.width(short) > room and short:find(BREAK) do
    short = short:match(BREAK .. "(.*)")
  end
  return text.shorten((short:gsub(BREAK, "")), room, room < ROOM_FOR_BOTH_ENDS and 1 or 0.5)
end

return label
