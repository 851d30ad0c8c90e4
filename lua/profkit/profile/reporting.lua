--- A profile's ways to the registered reports.

local declared = require "profkit.options"
local reporting = require "profkit.reporting"
local util = require "profkit.util"

---@class profkit.Reporting
local Profile = {}

---The rows of any report that is made of rows.
---@param self profkit.Profile
---@param name string
---@param options table?
---@return profkit.Rows
function Profile.rows(self, name, options)
  return reporting.rows(self, name, options)
end

---A report (by default `top`) as a string. The option `warn` is a function that gets its warnings.
---@param self profkit.Profile
---@param name string?
---@param options table?
---@return string
function Profile.report(self, name, options)
  return reporting.to_string(self, name or "top", options)
end

---Writes a report to a file, whole or not at all, or to an open file. The report is
---`options.report`, or else follows from the file's name.
---@param self profkit.Profile
---@param target string|file*
---@param options table?
---@return true? written
---@return string? message
function Profile.write(self, target, options)
  return reporting.write(self, target, options)
end

---Self cost rolled up from function to file to directory.
---@param self profkit.Profile
---@param options table?
---@return profkit.Rows
function Profile.tree(self, options)
  return self:rows("tree", options)
end

---The call tree, top-down or inverted.
---@param self profkit.Profile
---@param options table?
---@return profkit.Rows
function Profile.calltree(self, options)
  return self:rows("calltree", options)
end

---Self cost by source line, in the selected functions or in all.
---@param self profkit.Profile
---@param wanted profkit.Selector?
---@param options table?
---@return profkit.Rows
function Profile.line_costs(self, wanted, options)
  return self:rows(
    "lines",
    util.merged({ of = wanted, limit = 0 }, declared.table("line_costs", options))
  )
end

return Profile
