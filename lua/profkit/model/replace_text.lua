--- Changes a piece of text wherever a profile has it: in names, files, modules, labels and the
--- command.

local labels = require "profkit.model.labels"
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
  local store, changes, command = self._data.store, {}, self.command
  for _, clue in ipairs(clues) do
    if self.command and self.command:find(clue, 1, true) then
      command = replace(self.command)
    end
    for _, id in ipairs(store:strings_with(clue)) do
      local old = store:string_at(id) --[[@as string]]
      local set = old:find("\0", 1, true) and self._data:label_sets()[id] -- only a label set has a NUL
      local new = set and replace_in_labels(set, replace) or replace(old)
      changes[id] = new ~= old and new or nil
    end
  end
  if not next(changes) then
    return command == self.command and self or self:_with { command = command }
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
  return self:_with { _data = data, _addresses = addresses, command = command }
end

---The profile with a change to each name, file, module, label and command that contains `part`. If
---none changes, it is this very profile.
---@param part string
---@param replace fun(text: string): string? nil or "" keeps the text as it is
---@return profkit.Profile
function Profile:replace_text(part, replace)
  if type(part) ~= "string" or part == "" or type(replace) ~= "function" then
    util.raise "replace_text takes the text to look for, and a function"
  end
  return self:_replace_text({ part }, function(old)
    local new = old:find(part, 1, true) and replace(old) or ""
    if type(new) ~= "string" then
      util.raise("replace_text: the function must return a string or nil, not a %s", type(new))
    end
    return new ~= "" and new or old
  end)
end
