--- Sends a report where the command line says, and its warnings to standard error. On a terminal it
--- goes through the user's pager, as with git.

local console = require "profkit.cli.console"
local core = require "profkit.core"
local outputs = require "profkit.base.outputs"
local pk = require "profkit"
local util = require "profkit.base.util"

---By default, garbage may grow to the size of the profile. An export's dies as soon as it is written,
---which suits the generational mode; a table's cells live until it is aligned, which does not.
---@param is_export boolean
local function limit_garbage(is_export)
  if is_export then
    collectgarbage("generational", 5, 30)
  else
    collectgarbage("incremental", 130, 400)
  end
end

-- With FRX, less ends at once if the text fits on the screen, shows colour, and leaves the text there.
-- The output is not lost if the pager is missing, which the shell tells by the status 127.
local PAGER_SCRIPT = 'export LESS="${LESS-FRX}"; (\n%s\n); [ $? != 127 ] || cat'
local DEFAULT_PAGER = "command -v less >/dev/null || exit 127; less"

---A pipe to the pager, if standard output is a terminal and the user has not turned paging off.
---@return file*?
local function open_pager()
  local command = os.getenv "PROFKIT_PAGER" or os.getenv "PAGER" or DEFAULT_PAGER
  local can_page = pk.system.terminal_width(io.stdout) and (os.getenv "TERM" or "dumb") ~= "dumb"
  if can_page and command:find "%S" and command ~= "cat" then
    console.clear_progress()
    io.stdout:flush()
    return (io.popen(PAGER_SCRIPT:format(command), "w"))
  end
end

---@param subject { write: function, warnings: string[] } a profile or a comparison
---@param target string|file*|nil by default standard output, which "-" also means
---@param options table
return function(subject, target, options)
  target = target ~= "-" and target or io.stdout
  local style = type(target) ~= "string" and console.style(target) or nil
  local report = type(options.report) == "table" and options.report
    or pk.reports[options.report or "top"]
    or {}
  local lists_warnings = report.lists_warnings
    and target == io.stdout
    and (options.as or "text") == "text"
  core.survive_broken_pipes(true)
  local pipe, held = target == io.stdout and not report.binary and open_pager(), {}
  local _ <close> = util.deferred(function()
    if pipe then
      core.on_interrupt "ignore" -- until the user leaves the pager, Ctrl-C is the pager's own
      pipe:close()
      core.on_interrupt "raise"
      console.warn(held) -- the pager would have scrolled them away
    end
    core.survive_broken_pipes(false)
  end)
  local function warn(warning)
    if pipe then
      table.insert(held, warning)
    else
      console.warn { warning }
    end
  end
  for _, warning in ipairs(lists_warnings and {} or subject.warnings) do
    warn(warning)
  end
  limit_garbage(report.outputs ~= nil)
  local written, problem =
    subject:write(pipe or target, util.merged(style, options, { warn = warn }))
  if not written and not outputs.has_lost_reader then
    error(problem, 0)
  end
end
