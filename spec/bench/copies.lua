--- A plugin that adds copies of three built-ins.

local pk = require "profkit"

local function copy_of(module)
  return assert(loadfile(package.searchpath(module, package.path)))(module)
end

pk.reports.my_top = copy_of "profkit.reports.top"
pk.filters.my_hide = copy_of "profkit.filters.hide"
pk.parsers.my_folded = copy_of "profkit.parsers.folded"
