--- pk.merge: the sum of profiles and of files.

local Profile = require "profkit.model.profile"
local directories = require "profkit.read.directories"
local load = require "profkit.read.load"
local util = require "profkit.base.util"

---The sum of profiles, or of files and directories, whose files are loaded one at a time with `options`.
---@param items (profkit.Profile|string)[]|fun(): profkit.Profile|string|nil a list or an iterator
---@param options profkit.LoadOptions?
---@return profkit.Profile? profile
---@return string? message
return function(items, options)
  local next_item, at = items, 0
  if type(items) == "table" and not Profile.is_profile(items) then
    for i = 1, util.last_index(items) do
      if not items[i] then
        return nil, ("cannot merge: item %d of the list is %s"):format(i, items[i])
      end
    end
    local list
    function next_item()
      list, at = list or directories.expanded(items), at + 1
      return list[at]
    end
  elseif type(items) ~= "function" then
    util.raise "merge takes a list of profiles or of files"
  end
  return util.attempt(require "profkit.model.merge", function()
    local item = next_item()
    if item == nil or Profile.is_profile(item) then
      return item
    end
    local profile, problem = load.file(item, options)
    return profile or error(problem, 0)
  end)
end
