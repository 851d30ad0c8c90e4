--- Sends output through the user's pager, as git does.

local console = require "profkit.cli.console"
local core = require "profkit.core"
local pk = require "profkit"

-- With FRX, less ends at once if the text fits on the screen, shows colour, and leaves the text there.
-- The output is not lost if the pager is missing, which the shell tells by the status 127.
local SCRIPT = 'export LESS="${LESS-FRX}"; (\n%s\n); [ $? != 127 ] || cat'
local DEFAULT = "command -v less >/dev/null || exit 127; less"

local pager = {}

---A pipe to the pager, if standard output is a terminal and the user has not turned paging off.
---@return file*?
function pager.open()
  local command = os.getenv "PROFKIT_PAGER" or os.getenv "PAGER" or DEFAULT
  local can_page = pk.system.terminal_width(io.stdout) and (os.getenv "TERM" or "dumb") ~= "dumb"
  if can_page and command:find "%S" and command ~= "cat" then
    console.clear_progress()
    io.stdout:flush()
    return (io.popen(SCRIPT:format(command), "w"))
  end
end

---Waits until the user leaves the pager. Meanwhile Ctrl-C is the pager's own.
---@param pipe file*
function pager.close(pipe)
  core.on_interrupt "ignore"
  pipe:close()
  core.on_interrupt "raise"
end

return pager
