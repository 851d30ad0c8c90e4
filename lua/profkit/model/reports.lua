--- A profile's ways to the registered reports.

local reporting = require "profkit.output.reporting"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---The rows of any report that is made of rows.
---@param name string
---@param options table?
---@return profkit.Rows
function Profile:rows(name, options)
  return reporting.rows(self, name, options)
end

---A report (by default `top`) as a string. The option `warn` is a function that gets its warnings.
---@param name string?
---@param options table?
---@return string
function Profile:report(name, options)
  return reporting.to_string(self, name or "top", options)
end

---Writes a report to a file, whole or not at all, or to an open file. The report is
---`options.report`, or else follows from the file's name.
---@param target string|file*
---@param options table?
---@return true? written
---@return string? message
function Profile:write(target, options)
  return reporting.write(self, target, options)
end
