--- A profile as reports see it. Users share what reports write, so it must not give the input's
--- directory, name a directory that `strip_prefix` removed, or hold the secrets in URLs.

local private = require "profkit.base.private"
local util = require "profkit.base.util"

local shareable = {}

---@param subject table of a report: a profile, or a comparison
---@return boolean
function shareable.is_profile(subject)
  return (getmetatable(subject) or {}).__name == "profkit.Profile"
end

---Gives a function that replaces the absolute paths of some files in a message with their names.
---@param paths string[]
---@return fun(message: string): string
local function path_shortener(paths)
  local is_path, is_size, sizes = {}, {}, {}
  for _, path in ipairs(paths) do
    if path:find "^/" then
      sizes[#sizes + 1] = not is_size[#path] and #path or nil
      is_path[path], is_size[#path] = true, true
    end
  end
  table.sort(sizes)
  return function(message)
    local pieces, copied = {}, 0
    for slash in message:gmatch "()/" do
      local at = slash --[[@as integer]]
      for i = #sizes, 1, -1 do
        local path = message:sub(at, at + sizes[i] - 1)
        if at > copied and is_path[path] then
          pieces[#pieces + 1] = message:sub(copied + 1, at - 1) .. private.file_name(path)
          copied = at + #path - 1
        end
      end
    end
    return table.concat(pieces) .. message:sub(copied + 1)
  end
end

---A profile's source, filters, matches and warnings, without private directories or secrets.
---@param profile table a profile, or the summary of one side of a comparison
---@return { source: string?, filters: string[], matches: string[], warnings: string[] }
function shareable.description(profile)
  local paths, directories, filters =
    shareable.is_profile(profile) and profile.sources or {}, {}, {}
  for i, applied in ipairs(profile.filters or {}) do
    local name, argument = applied:match "^(%S+) (.*)"
    if name == "strip_prefix" then
      directories[#directories + 1] = private.absolute_directory(argument)
    elseif name == "locate" then
      paths[#paths + 1] = argument
    end
    filters[i] = name == "strip_prefix" and "strip_prefix DIRECTORY" or applied
  end
  local shorten_paths = path_shortener(paths)
  local function mend(message)
    message = shorten_paths(message)
    for _, directory in ipairs(directories) do
      message = private.without_directory(message, directory)
    end
    return private.without_secrets(message)
  end
  return {
    source = profile.source and private.file_name(mend(profile.source)) or nil,
    filters = util.map(filters, mend),
    matches = util.map(profile.matches or {}, mend),
    warnings = util.map(profile.warnings or {}, mend),
  }
end

---The profile with that description, and with no secrets in its URLs. Its `sources` stay as they
---are, for a report that looks at those files.
---@param subject table anything but a profile is given back
---@param keeps_urls boolean?
---@return table
function shareable.profile(subject, keeps_urls)
  if not shareable.is_profile(subject) then
    return subject
  end
  local clues = keeps_urls and {} or private.URL_CLUES
  return subject:_replace_text(clues, private.without_secrets):_with(shareable.description(subject))
end

return shareable
