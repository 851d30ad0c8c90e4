--- The source files that a profile's costs fall in.

local expand_tabs = require "profkit.reports.shared.expand_tabs"
local memo = require "profkit.reports.shared.memo"
local pk = require "profkit"

local MAX_BYTES, TAB = 3 << 20, 4 -- bytes, columns

---The files that the profile names, the costliest first. Cost that has no line counts for the file
---where its function starts.
---@param profile profkit.Profile
---@param catalog profkit.Catalog
---@return profkit.Rows
local function ranked(profile, catalog)
  local lines, files, placed = profile:columns "lines", {}, {}
  local by_path = memo(function(path)
    files[#files + 1] = { path = path, cost = 0.0 }
    return files[#files]
  end)
  local function charge(path, cost)
    if path then
      by_path[path].cost = by_path[path].cost + math.abs(cost)
    end
  end
  local paths, costs = lines.file:group(lines.self)
  for i, path in ipairs(paths) do
    charge(path, costs[i])
  end
  local owners, owned = lines.fn:group(lines.self)
  for i, fn in ipairs(owners) do
    placed[fn] = owned[i]
  end
  for i, fn in ipairs(catalog.fn) do
    charge(fn.file, fn.line and catalog.self[i] - (placed[fn] or 0) or 0)
  end
  return pk.rows(files, { columns = { "path", "cost" } }):sort("path"):sort "cost"
end

---@param profile profkit.Profile
---@param catalog profkit.Catalog
---@param reader profkit.Sources
---@param blob profkit.Blob
---@param out profkit.Out
---@return table
return function(profile, catalog, reader, blob, out)
  local _, recorded = pk.system.inspect(profile.sources[1] or "")
  local files, bytes_left, missing, too_large, newer = {}, MAX_BYTES, 0, 0, 0
  for _, file in ipairs(ranked(profile, catalog)) do
    local lines, modified = reader:lines(file.path)
    local shown, bytes = {}, 0
    for i, line in ipairs(lines or {}) do
      shown[i] = pk.text.printable(expand_tabs(line, TAB))
      bytes = bytes + #shown[i] + 1
    end
    if not lines then
      missing = missing + 1
    elseif bytes > bytes_left then
      too_large = too_large + 1
    else
      bytes_left = bytes_left - bytes
      newer = newer + (recorded and modified > recorded and 1 or 0)
      files[#files + 1] = { path = file.path, lines = blob:lines(shown) }
    end
  end
  local notes = {}
  for _, note in ipairs {
    { newer, "Newer than the profile, so lines may have moved: %s." },
    { missing, "Not under the source directory: %s." },
    { too_large, "Left out to keep the page small: %s." },
  } do
    if note[1] > 0 then
      notes[#notes + 1] = note[2]:format(pk.text.plural(note[1], "file"))
    end
  end
  if #files == 0 then
    out:warn "no file of this profile is under the source directory: see --source-map"
  end
  return { files = files, notes = notes }
end
