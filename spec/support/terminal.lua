--- A shell in a tmux server of its own, to type into and to read the screen of.

local helper = require "spec.support.helper"

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE = 120 -- seconds, which only a failing test waits for
local PROMPT = "ready>"

function Terminal:tmux(...)
  local words = { "tmux", "-u", "-f", "/dev/null", "-L", self.name, ... }
  for i, word in ipairs(words) do
    words[i] = helper.quote(word)
  end
  return (helper.shell(("TMUX_TMPDIR=%s %s"):format(self.dir.path, table.concat(words, " "))))
end

--- tmux's names of keys, or text.
function Terminal:press(...)
  self:tmux("send-keys", "--", ...)
  return self
end

--- Text, and then Enter.
function Terminal:type(text)
  self:tmux("send-keys", "-l", "--", text, ";", "send-keys", "Enter")
  return self
end

function Terminal:mouse(button, row, column, is_release)
  local event = ("\27[<%d;%d;%d%s"):format(button, column, row, is_release and "m" or "M")
  if self:tmux("display", "-p", "#{mouse_sgr_flag}") ~= "1\n" then -- terminfo decides which form
    event = "\27[M" .. string.char(32 + (is_release and 3 or button), 32 + column, 32 + row)
  end
  self:tmux("send-keys", "-l", event)
  return self
end

function Terminal:click(row, column)
  return self:mouse(0, row, column):mouse(0, row, column, true)
end

function Terminal:screen()
  return self:tmux("capture-pane", "-p", "-J"):gsub(" +\n", "\n")
end

--- Waits until the screen matches every Lua pattern, and none of those that start with `!`.
function Terminal:expect(...)
  local deadline = os.time() + (tonumber(os.getenv "PATIENCE" or "") or PATIENCE)
  while true do
    local screen, unmet = self:screen(), nil
    for _, pattern in ipairs { ... } do
      local negated = pattern:match "^!(.*)"
      unmet = (screen:find(negated or pattern) == nil) == (negated == nil) and pattern or unmet
    end
    if not unmet then
      return screen
    end
    assert(os.time() < deadline, ("expected %s in\n%s"):format(unmet, screen))
    helper.shell "sleep 0.02" -- which leaves the core to the program that is awaited
  end
end

--- Waits for the shell's prompt at the end of the screen.
function Terminal:expect_shell(...)
  return self:expect(PROMPT .. "\n*$", ...)
end

function Terminal:__close()
  self:tmux "kill-server"
  local _ <close> = self.dir
end

--- For a `<close>` variable. The shell starts in `terminal.dir`, where `./profkit`, `./lua` and
--- `examples` are.
return function(width, height)
  local dir = helper.directory()
  local terminal = setmetatable({ dir = dir, name = "profkit" }, Terminal)
  local links = 'ln -s "$(realpath %s/profkit)" "$(realpath %s/lua)" "$PWD/examples" %s'
  helper.shell(links:format(helper.quote(helper.build), helper.quote(helper.build), dir.path))
  local shell = "env -u NO_COLOR HISTFILE= TERM=tmux-256color LC_ALL=C.UTF-8 PS1='%s ' bash --norc"
  local size = { "-x", tostring(width or 80), "-y", tostring(height or 24) }
  terminal:tmux(
    "new-session",
    "-d",
    "-c",
    dir.path,
    size[1],
    size[2],
    size[3],
    size[4],
    shell:format(PROMPT)
  )
  terminal:expect_shell()
  return terminal
end
