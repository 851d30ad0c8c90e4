--- Small helpers on tables and messages.

local precedes = require("profkit.core").precedes

local util = {}

---Raises a formatted message with no position: the fault is the caller's, not this line's.
---@param format string
function util.raise(format, ...)
  error(format:format(...), 0)
end

---A shallow copy of the tables, later ones overriding earlier ones. Nils are skipped.
---@param ... table?
---@return table
function util.merged(...)
  local result = {}
  for i = 1, select("#", ...) do
    for key, value in pairs(select(i, ...) or {}) do
      result[key] = value
    end
  end
  return result
end

---A new list of `list` and then `more`.
---@generic T
---@param list T[]
---@param more T[]
---@return T[]
function util.joined(list, more)
  return table.move(more, 1, #more, #list + 1, table.move(list, 1, #list, 1, {}))
end

---@generic T, U
---@param list T[]
---@param change fun(item: T): U
---@return U[]
function util.map(list, change)
  local result = {}
  for i = 1, #list do
    result[i] = change(list[i])
  end
  return result
end

---@generic T
---@param list T[]
---@param keep fun(item: T): any
---@return T[]
function util.filter(list, keep)
  local result = {}
  for _, item in ipairs(list) do
    if keep(item) then
      result[#result + 1] = item
    end
  end
  return result
end

---A list without its repeats, in order.
---@generic T
---@param list T[]
---@return T[]
function util.distinct(list)
  local seen = {}
  return util.filter(list, function(item)
    local is_new = not seen[item]
    seen[item] = true
    return is_new
  end)
end

---The items that share a key, as lists in the order in which their keys first occur.
---@generic T
---@param list T[]
---@param key_of fun(item: T): any
---@return T[][] groups
---@return table<any, T[]> by_key
function util.grouped(list, key_of)
  local groups, by_key = {}, {}
  for _, item in ipairs(list) do
    local key = key_of(item)
    if not by_key[key] then
      by_key[key] = {}
      groups[#groups + 1] = by_key[key]
    end
    table.insert(by_key[key], item)
  end
  return groups, by_key
end

---Caches a function's result for each key.
---@generic K, V
---@param make fun(key: K): V
---@return fun(key: K): V
function util.memo(make)
  local known = {}
  return function(key)
    known[key] = known[key] or make(key)
    return known[key]
  end
end

---The last index of a list that may have holes, as `{ pk.load(a), pk.load(b) }` has if one fails.
---@param list table
---@return integer
function util.last_index(list)
  local last = 0
  for key in pairs(list) do
    if math.type(key) == "integer" and key > last then
      last = key
    end
  end
  return last
end

---@param list any[]
---@return table<any, true>
function util.set(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

---The string keys of a table, in order, because output must never depend on `pairs`.
---@param map table
---@return string[]
function util.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    if type(key) == "string" then
      keys[#keys + 1] = key
    end
  end
  table.sort(keys, precedes)
  return keys
end

---Wraps methods so that calling one with a dot instead of a colon raises a helpful error.
---@param methods table<string, function>
---@param class table the metatable of their objects
---@param example string what such an object is usually called
---@return table<string, function>
function util.guarded(methods, class, example)
  local function guard(guarded, name)
    local method = methods[name]
    if method then
      guarded[name] = function(self, ...)
        if getmetatable(self) ~= class then
          util.raise("call %s as a method: %s:%s(...)", name, example, name)
        end
        return method(self, ...)
      end
      return guarded[name]
    end
  end
  return setmetatable({}, { __index = guard })
end

---A value that calls `action` when its `<close>` variable goes out of scope.
---@param action fun()
---@return table
function util.deferred(action)
  return setmetatable({}, { __close = action })
end

---Whether an error is the one that the Lua interpreter raises on Ctrl-C.
---@param problem any
---@return boolean
function util.is_interrupt(problem)
  return type(problem) == "string" and problem:find "interrupted!$" ~= nil
end

local SOURCE_ROOT = debug.getinfo(1, "S").source:match "^(.*)base.util%.lua$" or "?"

---A message handler that says where in a user's script an error arose, unless its message does.
---It searches the stack only up to the nearest xpcall.
---@param problem any
---@return any
function util.locate(problem)
  if util.is_interrupt(problem) then
    return problem
  end
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Slf")
    if not frame or frame.func == xpcall then
      break
    elseif
      frame.currentline > 0
      and frame.source:find "^@"
      and frame.source:sub(1, #SOURCE_ROOT) ~= SOURCE_ROOT
    then
      local is_located = tostring(problem):find(frame.short_src .. ":", 1, true)
      return is_located and problem
        or ("%s:%d: %s"):format(frame.short_src, frame.currentline, problem)
    end
  end
  return problem
end

---A protected call, for loading and writing: an error becomes `nil, message`, but Ctrl-C is passed on.
---@param action function
---@return any ...
function util.attempt(action, ...)
  local results = table.pack(xpcall(action, util.locate, ...))
  if results[1] then
    return table.unpack(results, 2, results.n)
  elseif util.is_interrupt(results[2]) then
    error(results[2], 0)
  end
  return nil, tostring(results[2])
end

---As pcall with one result, but Ctrl-C and a lack of memory are passed on: they are no fault of the input.
---@param action function
---@return boolean succeeded
---@return any result
function util.try(action, ...)
  local succeeded, result = pcall(action, ...)
  if not succeeded and (util.is_interrupt(result) or result == "not enough memory") then
    error(result, 0)
  end
  return succeeded, result
end

---@param word string
---@return string
function util.shell_quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

---A command as it would be typed.
---@param words string[]
---@return string
function util.to_shell(words)
  return table.concat(
    util.map(words, function(each)
      return each:find "^[%w_%%+,./:=@-]+$" and each or util.shell_quote(each)
    end),
    " "
  )
end

return util
