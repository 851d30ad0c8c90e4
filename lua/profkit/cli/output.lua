--- Sends a report where the command line says, and its warnings to standard error.

local console = require "profkit.cli.console"
local core = require "profkit.core"
local outputs = require "profkit.base.outputs"
local util = require "profkit.base.util"

local GC_PAUSE, GC_STEP_MULTIPLIER = 130, 400

---@param subject { write: function, warnings: string[] } a profile or a comparison
---@param target string|file*|nil by default standard output, which "-" also means
---@param options table
return function(subject, target, options)
  target = target ~= "-" and target or io.stdout
  local style = type(target) ~= "string" and console.style(target) or nil
  core.survive_broken_pipes(true)
  local _ <close> = util.deferred(function()
    core.survive_broken_pipes(false)
  end)
  console.warn(subject.warnings)
  -- Output is garbage once written, and by default may pile up to the size of the profile.
  collectgarbage("incremental", GC_PAUSE, GC_STEP_MULTIPLIER)
  local function warn(warning)
    console.warn { warning }
  end
  local written, problem = subject:write(target, util.merged(style, options, { warn = warn }))
  if not written and not outputs.has_lost_reader then
    error(problem, 0)
  end
end
