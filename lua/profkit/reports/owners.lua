--- Cost by team, from a CODEOWNERS file. What nobody owns, such as libraries and the runtime, is
--- charged to the nearest caller that somebody does.

local module = ...
local pk = require "profkit"
local placed = require "profkit.reports.shared.placed"
local split_path = require "profkit.reports.shared.split_path"

local UNOWNED = "(unowned)"
local USUAL_PLACES = { ".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS" }

---@return string
local function usual_file()
  for _, path in ipairs(USUAL_PLACES) do
    if pk.system.inspect(path) == "file" then
      return path
    end
  end
  local places = table.concat(USUAL_PLACES, ", ")
  error(("owners: found none of %s; name one with --codeowners"):format(places), 0)
end

---The root of the repository that a CODEOWNERS file is for, ending in a slash.
---@param file string
---@return string
local function repository_root(file)
  local inspect = pk.system.inspect ---@type function
  local directory = select(3, inspect(file:match "^.*/" or ".")) or ""
  local parent = directory:match "^(.*/)docs$" or directory:match "^(.*/)%.github$"
  -- The repository itself may be called docs. With no .git to tell, the working directory does.
  if parent and not inspect(directory .. "/.git") then
    if inspect(parent .. ".git") or directory ~= select(3, inspect ".") then
      return parent
    end
  end
  return (directory:gsub("/?$", "/", 1))
end

---The profile's files that are in the repository, each with its path there.
---@param profile profkit.Profile
---@param root string ending in a slash
---@param warnings string[]
---@return table<string, string>
local function repository_paths(profile, root, warnings)
  local inside, existing, absolute = {}, {}, {}
  local is_checkout = pk.system.inspect(root .. ".git")
  local files = profile:columns("functions").fn:map(function(fn)
    return fn.file
  end)
  for _, file in pairs((files:distinct())) do
    local path = table.concat(split_path(file), "/")
    if path:sub(1, #root) == root then
      path = path:sub(#root + 1)
    end
    if path:find "^/" then
      absolute[file] = path:sub(2)
    elseif
      not (path:find "^<" or path:find "^%[[^/]*%]$" or path:find "^%.%./" or path:find "^%a+:")
    then
      inside[file] = path
      existing[file] = is_checkout and pk.system.inspect(root .. path) and path or nil
    end
  end
  if not next(inside) and next(absolute) then
    warnings[1] = ("no source path is under %s, so paths were matched whole; --strip-prefix makes them relative"):format(
      root
    )
    return absolute
  end
  -- A library's paths may be relative too. A checkout can tell them from its own.
  return next(existing) and existing or inside
end

---@type profkit.Report
return {
  about = "cost by team, from a CODEOWNERS file",
  needs = {},
  options = { codeowners = { about = "by default, found where GitHub looks", argument = "FILE" } },
  rows = function(profile, options)
    profile = placed(profile)
    local file, warnings, owners = options.codeowners or usual_file(), {}, {}
    local paths = repository_paths(profile, repository_root(file), warnings)
    local owner_of = require(module .. ".codeowners")(file, warnings)
    for name, path in pairs(paths) do
      owners[name] = owner_of(path)
    end
    if not next(owners) and profile.total ~= 0 then
      warnings[#warnings + 1] =
        "no rule gives any of the profile's files an owner; --locate and --strip-prefix can supply paths"
    end
    local teams = profile:rewrite {
      merge_lines = true,
      only = profile.shape ~= "flat" and function(fn)
        return owners[fn.file]
      end or nil,
      rename = function(fn)
        return owners[fn.file] or UNOWNED
      end,
    }
    local list = {}
    for i, row in ipairs(teams:functions()) do
      list[i] = {
        name = row.name == "(hidden)" and UNOWNED or row.name,
        self = row.self,
        total = row.total,
        estimated = row.estimated,
        self_estimated = row.self_estimated,
      }
    end
    return pk.rows(list, {
      profile = profile,
      noun = "owners",
      warnings = warnings,
      notes = {
        profile.shape == "flat"
            and "The profile is flat, so a library's cost cannot be charged to its callers."
          or nil,
      },
      columns = {
        "self",
        "total",
        { field = "name", title = "owner", kind = "name" },
        { field = "estimated", only = "data" },
      },
    })
  end,
}
