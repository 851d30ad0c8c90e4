--- An export may replace one of its own inputs only if runs are added to that, and nothing is lost.
--- To find out, both the old file and the new content are read, and compared.

local load = require "profkit.read.load"
local outputs = require "profkit.base.outputs"
local private = require "profkit.base.private"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.Profile
local Profile = require("profkit.model.profile").methods

---The parts of a profile, each as a message would name it.
---@param profile profkit.Profile
---@return table<string, true?>
local function parts_of(profile)
  local has_own_lines, has_call_lines = profile:has_lines()
  local parts = {
    ["its stacks"] = profile.shape == "stacks" and not profile.estimated or nil,
    ["its calls"] = profile.shape ~= "flat" or nil,
    ["its counts of calls"] = profile.counted or nil,
    ["its order in time"] = profile.duration and true,
    ["its spans"] = profile.has_spans or nil,
    ["its lines"] = has_own_lines or nil,
    ["the lines of its calls"] = has_call_lines or nil,
  }
  for _, metric in ipairs(profile.metrics) do
    parts["the metric " .. text.quote(metric.name)] = true
  end
  for key in pairs(profile:labels()) do
    parts["the label " .. text.quote(key)] = true
  end
  for _, fn in ipairs(profile._data:used()) do
    if fn then
      parts["the function " .. text.quote(fn.name)] = true
    end
  end
  return parts
end

---Why an export of this profile must not replace one of its sources; nothing if it may.
---@param path string
---@param content string the export
---@return string?
function Profile:_loss_by_replacing(path, content)
  if outputs.count_among(path, self.sources) == #self.sources then
    return "no run is added to it"
  elseif self.filters[1] or self.total ~= self.unfiltered_total then
    return "a filter would change it"
  end
  local old, new = load.file(path), load.text(content)
  if not (old and new and old.format == new.format) then
    return "the output is in another format"
  elseif old.warnings[1] and old.format ~= "profkit" then -- which is read whole, and keeps its warnings
    return "it was read with a warning"
  elseif
    old.format ~= "profkit"
    and old:_replace_text(private.URL_CLUES, private.without_secrets)._data ~= old._data
  then
    return "it would lose the queries of its URLs"
  end
  local kept = parts_of(new)
  for _, part in ipairs(util.sorted_keys(parts_of(old))) do
    if not kept[part] then
      return "it would lose " .. part
    end
  end
end
