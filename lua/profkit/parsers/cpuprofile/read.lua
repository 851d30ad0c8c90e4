--- Reads the parts of a .cpuprofile, which may come in any order.

local directory = (...):match "^.*%."
local tree = require(directory .. "tree")

---@class profkit.cpuprofile.File
---@field tree profkit.cpuprofile.Tree
---@field samples? integer[] the index in the tree of each one's node
---@field timeDeltas? number[]
---@field timestamps? number[]
---@field startTime? number in microseconds, as all times are
---@field endTime? number
---@field is_cut boolean

local TREES = { nodes = tree.read_list, head = tree.read_nested }
local LISTS = { samples = true, timeDeltas = true, timestamps = true }
local TIMES = { startTime = true, endTime = true }

---Turns the samples' ids into indexes. Gives false if some lead to nodes that were cut off.
---@param file profkit.cpuprofile.File
---@param input profkit.Input
---@return boolean
local function index_samples(file, input)
  local samples, indexes = file.samples or {}, file.tree.indexes
  for i = 1, #samples do
    local index = indexes[samples[i]]
    if not index and file.is_cut then
      return false
    elseif not index then
      input:fail(("expected the id of a node as sample %d, not %s"):format(i, samples[i]))
    end
    samples[i] = index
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
        file[key] = json:column():fill(0):list()
      elseif TIMES[key] then
        local time = json:value()
        if time ~= nil and not (type(time) == "number" and math.abs(time) < 2 ^ 61) then
          input:fail("expected a time as " .. key)
        end
        file[key] = time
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
  if not index_samples(file, input) then
    file.samples = nil
  end
  if not (file.samples or next(file.tree.hits)) then
    json:miss '"samples", or nodes with a "hitCount"'
  end
  for key in pairs(is_nested and TIMES or {}) do
    file[key] = file[key] and math.floor(file[key] * 1e6 + 0.5) -- from seconds
  end
  return file
end
