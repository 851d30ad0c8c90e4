--- Reads the REPL's lines: with history and completion if lua-readline is installed.

local pk = require "profkit"
local util = require "profkit.base.util"

local EVERYDAY = require("profkit.help").EVERYDAY

---Inside quotes, the names of functions; otherwise what can follow the dot or colon, or a variable.
---@param environment table
---@param before string the line up to the word
---@param word string
---@return string stem the part of the word that stays
---@return string[] names
local function candidates(environment, before, word)
  local names, line = {}, before .. word
  local quoted = select(2, line:gsub("[\"']", "")) % 2 == 1 and line:match "[\"']=?([^\"']*)$"
  if quoted and not line:find "help%s*%(?[\"'][%w_]*$" then
    for _, row in ipairs(environment.p and environment.p:functions() or {}) do
      -- Readline replaces only the last word, which may be less than the name so far.
      if row.name:sub(1, #quoted) == quoted then
        names[#names + 1] = pk.text.printable(row.name):sub(math.max(#quoted - #word, 0) + 1)
      end
    end
    return "", names
  end
  local stem = word:match "^(.*[.:])" or ""
  local owner = environment[stem:match "([%w_]+)%.$" or ""]
  local scopes = { type(owner) == "table" and owner or {} }
  if quoted or stem:find ":$" then
    scopes = { util.set(EVERYDAY["p:"]), util.set(EVERYDAY["rows:"]), pk.filters, pk.reports }
  elseif owner == pk then
    scopes = { util.set(EVERYDAY["pk."]) }
  elseif stem == "" then
    scopes = { environment, _G }
  end
  for _, scope in ipairs(scopes) do
    names = util.joined(names, util.sorted_keys(scope))
  end
  return stem, names
end

---@param environment table
---@return { read_line: fun(prompt: string): string? } # for a `<close>` variable
return function(environment)
  local is_terminal = pk.system.terminal_width(io.stdin)
  local has_readline = is_terminal
    and package.searchpath("readline", package.path)
    and pcall(require, "readline")
  if not has_readline then
    local reader = util.deferred(function()
      io.write(is_terminal and "\n" or "")
    end)
    function reader.read_line(prompt)
      io.write(is_terminal and prompt or ""):flush()
      return io.read "l"
    end
    return reader
  end
  local readline = package.loaded.readline
  readline.set_options { histfile = "~/.profkit_history", keeplines = 1000 }
  readline.set_complete_function(function(line, from, to)
    local word, matches = line:sub(from, to), {}
    local stem, names = candidates(environment, line:sub(1, from - 1), word)
    for _, name in ipairs(names) do
      local is_private = name:find "^_" and stem ~= ""
      if not is_private and (stem .. name):sub(1, #word) == word then
        matches[#matches + 1] = stem .. name
      end
    end
    readline.set_completion_append_character ""
    return matches
  end)
  local reader = util.deferred(function()
    pcall(readline.save_history) -- a home that cannot be written to is no reason to fail
    io.write "\n"
  end)
  reader.read_line = readline.readline
  return reader
end
