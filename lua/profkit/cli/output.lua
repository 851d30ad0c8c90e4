--- Sends a report where the command line says, and its warnings to standard error.

local console = require "profkit.cli.console"
local core = require "profkit.core"
local outputs = require "profkit.base.outputs"
local pager = require "profkit.cli.pager"
local pk = require "profkit"
local util = require "profkit.base.util"

local GC_PAUSE, GC_STEP_MULTIPLIER = 130, 400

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
  local pipe, held = target == io.stdout and not report.binary and pager.open(), {}
  local _ <close> = util.deferred(function()
    if pipe then
      pager.close(pipe)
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
  -- Output is garbage once written, and by default may pile up to the size of the profile.
  collectgarbage("incremental", GC_PAUSE, GC_STEP_MULTIPLIER)
  local written, problem =
    subject:write(pipe or target, util.merged(style, options, { warn = warn }))
  if not written and not outputs.has_lost_reader then
    error(problem, 0)
  end
end
