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
