--- The input files as "Copy as command" names them. A page gets sent on, so no name is absolute.

local pk = require "profkit"

---Whether the command could read it again. A recording's source is the program that ran.
---@param profile profkit.Profile
---@param path string
---@return boolean
local function is_saved(profile, path)
  local is_pipe = pk.system.inspect(path) ~= "file" or path:find "^/dev/fd/" or path == "/dev/stdin"
  local is_program = profile.format == "lua" or path:find "%.lua$"
  return not (is_pipe or is_program) and pk.text.printable(path) == path
end

---The last steps of a path.
---@param path string
---@param steps integer
---@return string
local function tail(path, steps)
  return path:match(("[^/]+/+"):rep(steps - 1) .. "[^/]+$") or (path:gsub("^/+", ""))
end

---The fewest last steps that tell some paths from each other.
---@param paths string[]
---@return integer
local function steps_to_differ(paths)
  local steps, owners, at = 1, {}, 1
  while paths[at] do
    local path = paths[at]:gsub("//+", "/")
    local name = tail(path, steps)
    if owners[name] and owners[name] ~= path and path:find(name, 3, true) then
      steps, owners, at = steps + 1, {}, 1
    else
      owners[name], at = path, at + 1
    end
  end
  return steps
end

---@param profile profkit.Profile
---@param side string
---@param diff profkit.Diff?
---@return string[] # with the runs that a comparison set aside
local function sources_of(profile, side, diff)
  local sources = profile.sources
  local directory = (sources[1] or ""):match "^.*/" or ""
  for _, path in ipairs(sources) do
    directory = (path:match "^.*/") == directory and directory or ""
  end
  for _, outlier in ipairs(diff and diff.outliers or {}) do
    if outlier.side == side then
      -- Its path may have been cut to its name already. It then lies where all the others do.
      local path = outlier.source or ""
      path = path:find "/" and path or directory .. path
      table.insert(sources, math.min(outlier.run, #sources + 1), path)
    end
  end
  return sources
end

---A name is "" for an input that is not a saved profile. A file outside the current directory is
---named by the end of its path.
---@param profile profkit.Profile
---@param diff profkit.Diff?
---@return { new: string[], base?: string[], is_cut?: boolean }
return function(profile, diff)
  local _, _, here = pk.system.inspect "."
  local inputs, outside, places = {}, {}, {}
  for side, subject in pairs { new = profile, base = diff and diff.base } do
    inputs[side] = sources_of(subject, side, diff)
    for i, path in ipairs(inputs[side]) do
      if not is_saved(subject, path) then
        inputs[side][i] = ""
      elseif here and path:sub(1, #here + 1) == here .. "/" then
        inputs[side][i] = path:sub(#here + 1):gsub("^/+", "")
      elseif path:find "^/" then
        table.insert(outside, path)
        table.insert(places, { inputs[side], i })
      end
    end
  end
  local steps = steps_to_differ(outside)
  for i, place in ipairs(places) do
    place[1][place[2]], inputs.is_cut = tail(outside[i], steps), true
  end
  return inputs
end
