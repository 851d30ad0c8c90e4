--- Changes a piece of text wherever a profile has it: in names, files, modules and labels.

local labels = require "profkit.model.labels"
local private = require "profkit.base.private"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---@param set table<string, string>
---@param replace fun(text: string): string
---@return string
local function replace_in_labels(set, replace)
  local new = {}
  for _, key in ipairs(util.sorted_keys(set)) do
    new[replace(key)] = replace(set[key])
  end
  return labels.encode(new)
end

---A profile with other text, or this very one if nothing changes.
---@param clues string[] only text that contains one of them is looked at
---@param replace fun(text: string): string must not give ""
---@return profkit.Profile
function Profile:_replace_text(clues, replace)
  local store, changes = self._data.store, {}
  for _, clue in ipairs(clues) do
    for _, id in ipairs(store:strings_with(clue)) do
      local old = store:string_at(id) --[[@as string]]
      local set = old:find("\0", 1, true) and self._data:label_sets()[id] -- an encoded set has a 0
      local new = set and replace_in_labels(set, replace) or replace(old)
      changes[id] = new ~= old and new or nil
    end
  end
  if not next(changes) then
    return self
  elseif self._data:is_for_one_metric() then
    return self:_with_all_metrics():_replace_text(clues, replace)
  end
  local builder <close> = self:_builder { shape = self.shape, counted = self.counted }
  local strings = {}
  for id = 1, util.last_index(changes) do
    strings[id] = changes[id] and builder.store:add_string(changes[id])
  end
  store:copy_with_strings(builder.store, strings)
  local result, problem = builder:finish()
  local addresses = self._addresses and {}
  for key, address in pairs(self._addresses or {}) do
    addresses[key:gsub("[^\0]+", replace)] = address
  end
  local data = (result or error(problem, 0))._data
  return self:_with { _data = data, _addresses = addresses }
end

---A profile in which no path starts with a directory, if that is absolute.
---@param prefix string
---@return profkit.Profile
function Profile:_without_directory(prefix)
  local directory = private.absolute_directory(prefix)
  if not directory then
    return self
  end
  return self:_replace_text({ directory }, function(text)
    return private.without_directory(text, directory)
  end)
end
