--- Costs by line, and the source files that they fall in.

local expand_tabs = require "profkit.reports.shared.expand_tabs"
local pk = require "profkit"

local sources = {}

local MAX_BYTES, TAB = 3 << 20, 4 -- bytes, columns

---Self cost by line. What has no line is shown where its function starts.
---@param profile profkit.Profile
---@return { file: string, line: integer, self: number, lacks_line: boolean }[]
function sources.costs(profile)
  local list, by_file = {}, {}
  for sample in profile:samples { order = "function", reuse = true } do
    local place = sample.line and sample or sample.fn
    if place.file and place.line and sample.cost ~= 0 then
      local lines = by_file[place.file] or {}
      by_file[place.file] = lines
      if not lines[place.line] then
        list[#list + 1] = { file = place.file, line = place.line, self = 0 }
        lines[place.line] = list[#list]
      end
      local row = lines[place.line]
      row.self, row.lacks_line = row.self + sample.cost, row.lacks_line or not sample.line
    end
  end
  return list
end

---The files that the profile names, the costliest first.
---@param costs table[]
---@param functions profkit.Function[]
---@return table[]
local function ranked(costs, functions)
  local files, by_path = {}, {}
  for _, list in ipairs { costs, functions } do
    for _, row in ipairs(list) do
      if row.file then
        local file = by_path[row.file] or { path = row.file, cost = 0.0, order = #files + 1 }
        by_path[row.file], files[file.order] = file, file
        file.cost = file.cost + (list == costs and math.abs(row.self) or 0)
        file.lacks_line = file.lacks_line or row.lacks_line
      end
    end
  end
  return pk.rows(files, { columns = { "path", "cost" } }):sort("path"):sort "cost"
end

---@param page profkit.Page
---@param profile profkit.Profile
---@return table
function sources.files(page, profile)
  local _, recorded = pk.system.inspect(profile.sources[1] or "")
  local files, bytes_left, missing, too_large, newer, some_lack_line = {}, MAX_BYTES, 0, 0, 0, false
  for _, file in ipairs(ranked(sources.costs(profile), page.catalog.functions)) do
    local lines, modified = page.sources:lines(file.path)
    local bytes = 0
    for i, line in ipairs(lines or {}) do
      local expanded = expand_tabs(line, TAB)
      lines[i], bytes = expanded, bytes + #expanded + 1
    end
    if not lines then
      missing = missing + 1
    elseif bytes > bytes_left then
      too_large = too_large + 1
    else
      bytes_left, some_lack_line = bytes_left - bytes, some_lack_line or file.lacks_line
      newer = newer + (recorded and modified > recorded and 1 or 0)
      files[#files + 1] = {
        path = page.catalog.word[file.path],
        lines = { count = #lines, text = page.pack:texts(lines) },
      }
    end
  end
  local notes =
    { some_lack_line and "Cost that has no line is shown where its function starts." or nil }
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
    page.out:warn "no file of this profile is under the source directory: see --source-map"
  end
  return { files = files, notes = notes }
end

return sources
