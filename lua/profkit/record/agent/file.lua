--- The agent's file: each function, call path and set of labels is defined once, before its use.

-- Every part keeps what it needs of the library, which the program may replace while it is sampled.
local concat, sort = table.concat, table.sort
local next, pcall, tostring = next, pcall, tostring

---@param text string
---@return string
local function quote(text)
  local escaped = text:gsub('[%c"\\]', function(character)
    return ("\\%03d"):format(character:byte())
  end)
  return '"' .. escaped .. '"'
end

---@param r table the recording
---@param format string
local function add_record(r, format, ...)
  r.records[#r.records + 1] = format:format(...)
end

---Writes at once, so that the file is whole however the process ends.
---@param r table
local function flush(r)
  r.records[#r.records + 1] = ""
  local written, problem = r.file:write(concat(r.records, "\n"))
  if written then
    written, problem = r.file:flush()
  end
  r.records = {}
  if not written then
    r.failure = r.failure or ("%s: %s"):format(r.output, tostring(problem))
  end
end

---The id of a function or a set of labels, which is defined in the file when it is first seen.
---@param r table
---@param kind "function"|"labels"
---@param definition string
---@return integer
local function define(r, kind, definition)
  local ids = r.ids[kind]
  if not ids[definition] then
    ids.count = ids.count + 1
    ids[definition] = ids.count
    add_record(r, "%s %d %s", kind, ids.count, definition)
  end
  return ids[definition]
end

---@param r table
---@param name string
---@param place string? what follows the name in its record
---@return integer
local function function_id(r, name, place)
  return define(r, "function", quote(name) .. (place or ""))
end

---The id of the call path that is `parent` (0 for none) and then a function at a line.
---@param r table
---@param parent integer
---@param fn integer
---@param line integer
---@return integer
local function node_id(r, parent, fn, line)
  local children, key = r.children[parent] or {}, fn * 2 ^ 24 + line
  if not children[key] then
    r.node_count = r.node_count + 1
    r.children[parent], children[key] = children, r.node_count
    add_record(r, "node %d %d %d %d", r.node_count, parent, fn, line)
  end
  return children[key]
end

---@param r table
---@param labels table<string, string>?
---@return integer id 0 for none
local function labels_id(r, labels)
  if not labels or next(labels) == nil then
    return 0
  end
  local fields = {}
  for key, value in next, labels do
    fields[#fields + 1] = quote(key) .. " " .. quote(value)
  end
  sort(fields)
  return define(r, "labels", concat(fields, " "))
end

---The kinds of sample that have a frame of their own, after those of Lua.
local LEAVES = {
  c = "(C code)",
  collector = "(garbage collector)",
  compiler = "(JIT compiler)",
  gap = "(C code or collector)",
  host = "(host)",
  unplaced = "(host or C code)",
}

---@param r table
---@param frames { fn: integer, line: integer }[]
---@param kind string
---@param seconds number of CPU time, until now
---@param labels table<string, string>?
local function write_sample(r, frames, kind, seconds, labels)
  local node = 0
  for i = 1, #frames do
    node = node_id(r, node, frames[i].fn, frames[i].line)
  end
  if LEAVES[kind] then
    node = node_id(r, node, function_id(r, LEAVES[kind]), 0)
  end
  local set, ending = labels_id(r, labels), r.microseconds()
  add_record(r, "sample %d %.0f %s %d %.0f", node, seconds * 1e6, kind, set, ending)
  flush(r)
end

---Does something that writes. An error would be raised in the program, and on LuaJIT would end it.
---A sample may interrupt another such action, and is then dropped, as the agent's own time.
---@param r table
---@param action function
local function protected(r, action, ...)
  if not r.failure and not r.is_writing then
    r.is_writing = true
    local finished, problem = pcall(action, r, ...)
    r.is_writing = false
    if not finished then
      r.failure = tostring(problem)
    end
  end
end

return {
  quote = quote,
  add_record = add_record,
  flush = flush,
  function_id = function_id,
  node_id = node_id,
  labels_id = labels_id,
  write_sample = write_sample,
  protected = protected,
}
