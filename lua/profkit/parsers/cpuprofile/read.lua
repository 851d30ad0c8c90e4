--- Reads the parts of a .cpuprofile, which may come in any order.

local directory = (...):match "^.*%."
local tree = require(directory .. "tree")

---@class profkit.cpuprofile.File
---@field tree profkit.cpuprofile.Tree
---@field samples? integer[] the place in the tree of each one's node
---@field timeDeltas? number[]
---@field timestamps? number[]
---@field startTime? number in microseconds, as all times are
---@field endTime? number
---@field is_cut boolean

local TREES = { nodes = tree.read_list, head = tree.read_nested }
local LISTS = { samples = true, timeDeltas = true, timestamps = true }
local TIMES = { startTime = true, endTime = true }

---Turns the samples' ids into places. Gives false if some lead to nodes that were cut off.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return boolean
local function place_samples(file, input)
  local samples, places = file.samples or {}, file.tree.places
  for i = 1, #samples do
    local place = places[samples[i]]
    if not place then
      return not file.is_cut
        and input:fail(("expected the id of a node as sample %d, not %s"):format(i, samples[i]))
    end
    samples[i] = place
  end
  return true
end

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.cpuprofile.File
return function(input, builder)
  local json <close> = input:scan_json(builder)
  local file, is_nested = {}, false

  local function read_members()
    for key in json:members() do
      if TREES[key] and file.tree then
        input:fail "expected one tree of nodes, not two"
      elseif TREES[key] then
        file.tree, is_nested = TREES[key](json, input, builder), key == "head"
      elseif LISTS[key] and json:kind() ~= "null" then
        file[key] = json:numbers()
      elseif TIMES[key] then
        file[key] = json:value()
        if
          file[key] ~= nil and not (type(file[key]) == "number" and math.abs(file[key]) < 2 ^ 61)
        then
          input:fail("expected a time as " .. key)
        end
      elseif key == "profile" and json:kind() == "object" then
        read_members() -- as the debugging protocol's Profiler.stop answers
      end
    end
  end

  read_members()
  json:finish()
  file.is_cut = json.is_cut
  if not file.tree or #file.tree.functions == 0 then
    json:miss 'some "nodes"'
  end
  file.samples = place_samples(file, input) and file.samples or nil
  if not (file.samples or next(file.tree.hits)) then
    json:miss '"samples", or nodes with a "hitCount"'
  end
  for key in pairs(is_nested and TIMES or {}) do
    file[key] = file[key] and math.floor(file[key] * 1e6 + 0.5) -- from seconds
  end
  return file
end
