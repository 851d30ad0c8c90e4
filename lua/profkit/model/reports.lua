--- A profile's ways to the registered reports.

local reporting = require "profkit.output.reporting"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---The profile, set to pass on each warning that arises when a report estimates its stacks.
---@param profile profkit.Profile
---@param options any
---@return profkit.Profile
local function heard(profile, options)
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
  local rows = reporting.rows(heard(self, { warn = warn }), name, options)
  rows:about().warnings = util.joined(rows.warnings, warnings)
  return rows
end

---A report (by default `top`) as a string. The option `warn` is a function that gets its warnings.
---@param name string?
---@param options table?
---@return string
function Profile:report(name, options)
  return reporting.to_string(heard(self, options), name or "top", options)
end

---Writes a report to a file, whole or not at all, or to an open file. The report is
---`options.report`, or else follows from the file's name.
---@param target string|file*
---@param options table?
---@return true? written
---@return string? message
function Profile:write(target, options)
  return reporting.write(heard(self, options), target, options)
end
