--- Reads the prompt's lines. In a terminal they can be edited, and are kept for the next time.

local console = require "profkit.cli.console"
local pk = require "profkit"

local HISTORY_SIZE = 1000

---@class profkit.Prompter
---@field read_line fun(prompt: string, so_far: string): string|false|nil false for Ctrl-C, nil at the end
---@field can_edit? boolean

---@return string?
local function history_path()
  local state, home = os.getenv "XDG_STATE_HOME" or "", os.getenv "HOME" or ""
  state = state:find "^/" and state or home ~= "" and home .. "/.local/state" or ""
  return state ~= "" and state .. "/profkit/history" or nil
end

---The last lines of the history. The file is cut down to them when it has twice as many.
---@param path string
---@return string[]
local function read_history(path)
  local file <close>, lines = io.open(path), {}
  for line in (file and file:read "a" or ""):gmatch "[^\r\n]+" do
    table.insert(lines, line)
  end
  local kept = table.move(lines, math.max(#lines - HISTORY_SIZE, 0) + 1, #lines, 1, {})
  local shorter <close> = #lines > 2 * HISTORY_SIZE and io.open(path, "w") or nil
  if shorter then
    shorter:write(table.concat(kept, "\n"), "\n")
  end
  return kept
end

---Loads the history, and gives a function that adds to it. Each line is appended at once, so that
---neither a crash nor a second prompt loses any.
---@param editor profkit.Editor
---@return fun(line: string)
local function open_history(editor)
  local path, last = history_path(), nil
  if path then
    local is_private, problem = editor.create_private(path)
    if not is_private then
      console.warn { "history will not be kept: " .. problem }
      path = nil
    end
  end
  for _, line in ipairs(path and read_history(path) or {}) do
    editor.remember(line)
    last = line
  end
  return function(line)
    if line:find "%S" and line ~= last then
      editor.remember(line)
      last = line
      local file <close> = path and editor.create_private(path) and io.open(path, "a") or nil
      if file then
        file:write(line .. "\n")
      end
    end
  end
end

---@param is_terminal boolean
---@return profkit.Prompter
local function plain(is_terminal)
  return {
    read_line = function(prompt)
      io.stdout:write(is_terminal and prompt or ""):flush()
      local line = io.stdin:read "l"
      io.stdout:write(is_terminal and not line and "\n" or "")
      if line and is_terminal and line:find "\27" then
        console.say "the arrow keys need a terminal for output, and a profkit that was built with libedit"
        return false
      end
      return line
    end,
  }
end

---@param environment table
---@return profkit.Prompter
return function(environment)
  local is_terminal = pk.system.terminal_width(io.stdin) ~= nil
  local editor = is_terminal
    and pk.system.terminal_width(io.stdout)
    and package.searchpath("profkit.editor", package.cpath) -- which leaves out the current directory
    and require "profkit.editor"
  if not editor then
    return plain(is_terminal)
  end
  editor.open(HISTORY_SIZE)
  local remember = open_history(editor)
  return {
    can_edit = true,
    read_line = function(prompt, so_far)
      local line = editor.read(prompt, function(before, after)
        local width = pk.system.terminal_width(io.stdout) or 80
        return require "profkit.cli.repl.completion"(environment, so_far .. before, after, width)
      end)
      if line then
        line = line:gsub("\n$", "")
        remember(line)
      elseif line == nil then
        io.stdout:write "\n"
      end
      return line
    end,
  }
end
