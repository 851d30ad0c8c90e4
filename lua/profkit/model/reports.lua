--- The methods that run a registered report on a profile.

local declared = require "profkit.base.options"
local registries = require "profkit.base.registry"
local reporting = require "profkit.output.reporting"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---The profile, set to call `options.warn` once with each warning from estimating its stacks.
---@param profile profkit.Profile
---@param options any
---@return profkit.Profile
local function with_listener(profile, options)
  local warn = type(options) == "table" and options.warn
  return warn
      and profile:_with {
        _warn = util.memo(function(message)
          warn(message)
          return true
        end),
      }
    or profile
end

---The rows of any report that is made of rows.
---@param name string
---@param options table?
---@return profkit.Rows
function Profile:rows(name, options)
  local warnings = {}
  local function warn(message)
    table.insert(warnings, message)
  end
  local rows = reporting.rows(with_listener(self, { warn = warn }), name, options)
  rows:about().warnings = util.joined(rows.warnings, warnings)
  return rows
end

---A report (by default `top`) as a string. The option `warn` is a function that gets its warnings.
---@param name string?
---@param options table?
---@return string
function Profile:report(name, options)
  return reporting.to_string(with_listener(self, options), name or "top", options)
end

---What the method with a report's name does: it gives the rows, or the text of a report that has
---none. A selector may come before the options, and is then the option `of`.
---@param name string
---@param first profkit.Selector|table|nil
---@param options table?
---@return profkit.Rows|string
function Profile:_run_report(name, first, options)
  local report = registries.reports[name]
  local is_selector = options ~= nil or (first ~= nil and type(first) ~= "table")
  if is_selector and report.options and report.options.of then
    options = util.merged(declared.table(name, options), { of = first })
  else
    options = declared.table(name, first)
  end
  return report.rows and self:rows(name, options) or self:report(name, options)
end

---Self cost by source line, in the selected functions or in all: `p:lines` with no limit.
---@param wanted profkit.Selector?
---@param options table?
---@return profkit.Rows
function Profile:line_costs(wanted, options)
  local defaults = { of = wanted, limit = 0 }
  return self:rows("lines", util.merged(defaults, declared.table("line_costs", options)))
end

---Writes a report to a file, whole or not at all, or to an open file. The report is
---`options.report`, or else follows from the file's name.
---@param target string|file*
---@param options table?
---@return true? written
---@return string? message
function Profile:write(target, options)
  return reporting.write(with_listener(self, options), target, options)
end
