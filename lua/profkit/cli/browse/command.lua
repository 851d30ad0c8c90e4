--- The command line that gives what the browser shows.

local flag_for = require("profkit.base.options").flag_for
local pk = require "profkit"
local util = require "profkit.base.util"

local command = {}

local INPUT_OPTIONS = { "plugin", "parser", "symbols", "no_debug_info", "normalize" }

---A word for the shell. What is not printable is written as escapes, in bash's and zsh's $'...'.
---@param word string
---@return string
local function quoted(word)
  if word:find "^[%w./:@%%+,_-]+$" then
    return word
  elseif pk.text.printable(word) == word then
    return util.shell_quote(word)
  end
  return "$'"
    .. word:gsub("[^%w =.:/_-]", function(byte)
      return ("\\x%02x"):format(byte:byte())
    end)
    .. "'"
end

---@param field string
---@param value string?
---@return string
local function exactly(field, value)
  return ("%s~^%s$"):format(field, (value or ""):gsub("[%^$()%%.[%]*+?&|-]", "%%%0"))
end

---The shortest selector that tells a function from others of its name.
---@param session profkit.Session
---@param fn profkit.Function
---@return string selector
---@return boolean is_exact false if another differs only in its line, which no string can select
function command.selector(session, fn)
  local selector = fn.name:find " [&|][&|] " and exactly("name", fn.name) or "=" .. fn.name
  local others = util.filter(session:named(fn.name), function(other)
    return pk.identity(other) ~= pk.identity(fn)
  end)
  for _, field in ipairs { "file", "module" } do
    local alike = util.filter(others, function(other)
      return other[field] == fn[field]
    end)
    selector = #alike < #others and selector .. " && " .. exactly(field, fn[field]) or selector
    others = alike
  end
  return selector, #others == 0
end

---@param step profkit.FilterStep
---@return string
function command.describe(step)
  local argument = step.words or step.argument
  return step.code
    or (step.side and step.side .. " " or "") .. step.name .. (argument and " " .. argument or "")
end

---@param words string[]
---@param name string
---@param value any true for a switch, or a list to repeat the flag
local function add_flag(words, name, value)
  for _, item in ipairs(type(value) == "table" and value or { value or nil }) do
    if item == true then
      table.insert(words, flag_for(name))
    elseif tostring(item):find "^%-" then
      table.insert(words, flag_for(name) .. "=" .. item)
    else
      table.move({ flag_for(name), tostring(item) }, 1, 2, #words + 1, words)
    end
  end
end

---@param paths string[]
---@return string[]
local function as_arguments(paths)
  return util.map(paths, function(path)
    return path:find "^%-." and "./" .. path or path
  end)
end

---@param browser profkit.Browser
---@param values table of the command that started it
---@param base string[]
---@param new string[]
---@return string # a line, and a comment for whatever no flag can say
function command.for_screen(browser, values, base, new)
  local session, notes = browser.session, {}
  local report, options = browser:report()
  local words = { "profkit", report }
  local diff = session.diff
  local runs = diff and diff.runs.new or 1
  -- The views of one side show its mean run, which --scale gives unless the comparison changed it.
  local is_adjusted = diff and runs > 1 and (diff.normalized or diff.outliers[1])
  if diff and (report == "diff" or report == "flame" or is_adjusted) then
    words = { "profkit", "diff", "--base", table.unpack(as_arguments(base)) }
    table.insert(words, "--new")
    options = (report == "diff" or report == "flame") and options or {}
  end
  words = util.joined(words, as_arguments(new))
  local is_diff, given = words[2] == "diff", util.merged(options)
  for _, name in ipairs(INPUT_OPTIONS) do
    given[name] = (is_diff or name ~= "normalize") and values[name] or nil
  end
  given.metric = is_diff and session.comparing.metric or session.metric
  given.scale = not is_diff and runs > 1 and pk.units.exact(1 / runs) or nil
  local function note_namesakes(fn)
    table.insert(notes, ("of the functions %s, only that at line %s"):format(fn.name, fn.line))
  end
  if type(given.of) == "table" then
    local fn = given.of --[[@as profkit.Function]]
    local selector, is_exact = command.selector(session, fn)
    given.of = selector
    if not is_exact then
      note_namesakes(fn)
    end
  end
  for _, step in ipairs(session.steps) do
    if step.code then
      table.insert(notes, "this Lua, which has no flag: " .. step.code)
    elseif is_diff or step.side ~= "base" then
      local name = is_diff and step.side and step.side .. "_" .. step.name or step.name
      add_flag(words, name, step.words or step.argument or true)
      given = util.merged(step.options, given)
    end
    if step.words then
      note_namesakes(step.argument)
    end
  end
  for _, name in ipairs(util.sorted_keys(given)) do
    add_flag(words, name, given[name])
  end
  local lines = { table.concat(util.map(words, quoted), " ") }
  for i, note in ipairs(notes) do
    lines[i + 1] = "# The browser also had " .. pk.text.printable(note)
  end
  return table.concat(lines, "\n")
end

return command
