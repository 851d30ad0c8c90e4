--- What a command's first word stands for: its file, and the interpreter on that file's first line.

local core = require "profkit.core"
local lpeg = require "lpeg"
local system = require "profkit.base.system"

---@class profkit.Program
---@field name string without its directory
---@field path string
---@field head string its first 4,096 bytes
---@field interpreter? string the name that its `#!` line gives, with no directory or `env`

local executable = {}

local HEAD_SIZE = 4096

---@param head string
---@return string? # the word of the `#!` line that names the interpreter
local function interpreter_of(head)
  for word in (head:match "^#!([^\n]*)" or ""):gmatch "%S+" do
    local name = word:match "[^/]*$"
    if name ~= "env" and not word:find "^%-" and not word:find "=" then
      return word
    end
  end
end

---@param path string
---@return profkit.Program
function executable.at(path)
  -- Reading from a pipe would take the start of the script away.
  local file <close> = system.inspect(path) == "file" and io.open(path, "rb") or nil
  local head = file and file:read(HEAD_SIZE) or ""
  local interpreter = (interpreter_of(head) or ""):match "[^/]+$"
  return { name = path:match "[^/]*$", path = path, head = head, interpreter = interpreter }
end

---The first file of this name on the PATH that may be run; failing that, the first that may not.
---@param name string
---@return string?
function executable.on_path(name)
  local found
  for directory in (os.getenv "PATH" or ""):gmatch "[^:]+" do
    local path = directory .. "/" .. name
    if system.inspect(path) == "file" then
      if core.process.is_executable(path) then
        return path
      end
      found = found or path
    end
  end
  return found
end

---Whether it is a script for Lua, which any file is that does not say otherwise.
---@param program profkit.Program
---@return boolean
function executable.is_lua(program)
  if program.name:find "%.lua$" or program.head:find "^\27Lua" then
    return true
  elseif program.interpreter then
    return program.interpreter:find "lua" ~= nil
  end
  return not program.head:sub(1, 16):find "\0"
end

---The Lua that a script's `#!` line names, unless that may be this one.
---@param script profkit.Program
---@return string? lua as the line has it
---@return boolean? is_installed
function executable.other_lua(script)
  local name = script.interpreter or ""
  local minor = name:match "^lua%-?5%.?(%d)$"
  if name:find "^luajit" or minor and "Lua 5." .. minor ~= _VERSION then
    local lua = assert(interpreter_of(script.head))
    local path = lua:find "/" and lua or executable.on_path(lua)
    return lua, path ~= nil and core.process.is_executable(path)
  end
end

---A Lua script in the current directory comes before the PATH, and any other file after it.
---@param word string
---@return profkit.Program?
function executable.find(word)
  local is_here = (system.inspect(word) or "directory") ~= "directory"
  local here = (is_here or word == "-") and executable.at(word) or nil
  if word:find "/" or here and executable.is_lua(here) then
    return here
  end
  local path = executable.on_path(word) or here and "./" .. word
  return path and executable.at(path) or nil
end

local P, S, C = lpeg.P, lpeg.S, lpeg.C
local space = S " \t"
local quoted = "'" * C((1 - P "'") ^ 0) * "'" + '"' * C((1 - S '"$`\\') ^ 0) * '"'
local word = lpeg.Ct((quoted + C((1 - space - S "\n'\"\\$`|&;<>(){}*?[#~!") ^ 1)) ^ 1)
  / table.concat
local assignment = (lpeg.R("az", "AZ", "09") + "_") ^ 1 * "="
local plain_command = space ^ 0 * -assignment * lpeg.Ct((word * space ^ 0) ^ 1) * -1

local any_quoted = "'" * (1 - P "'") ^ 0 * "'" + '"' * ("\\" * P(1) + 1 - P '"') ^ 0 * '"'
local separator = (P "&&" + S ";\n") * S " \t\n" ^ 0 * #P(1)
local earlier = ((any_quoted + 1 - separator) ^ 0 * separator) ^ 0
local prefix = S " \t(" + assignment * (any_quoted + 1 - space) ^ 0 + (P "exec" + "env") * space
local main_word = earlier * prefix ^ 0 * word

---The words that run a line of shell, and the word that says which profiler suits it. A line that is
---only words runs with no shell. Otherwise the last command of a list is taken to do the work.
---@param line string
---@return string[] command
---@return string main
function executable.from_shell(line)
  local words = plain_command:match(line)
  if words and executable.find(words[1]) then
    return words, words[1]
  end
  return { "/bin/sh", "-c", line }, main_word:match(line) or "sh"
end

return executable
