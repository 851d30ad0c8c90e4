--- Methods of a profile that are short for the rows of a built-in report.

local declared = require "profkit.base.options"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---Self cost rolled up from function to file to directory.
---@param options table?
---@return profkit.Rows
function Profile:tree(options)
  return self:rows("tree", options)
end

---The call tree, top-down or inverted.
---@param options table?
---@return profkit.Rows
function Profile:calltree(options)
  return self:rows("calltree", options)
end

---Self cost by source line, in the selected functions or in all.
---@param wanted profkit.Selector?
---@param options table?
---@return profkit.Rows
function Profile:line_costs(wanted, options)
  return self:rows(
    "lines",
    util.merged({ of = wanted, limit = 0 }, declared.table("line_costs", options))
  )
end
