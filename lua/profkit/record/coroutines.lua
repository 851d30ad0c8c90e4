--- Finds the coroutines that are older than a recording, by following every reference in the heap.

local core = require "profkit.core"

local HAS_REFERENCES = { table = true, ["function"] = true, userdata = true, thread = true }
local MOST_LEVELS = 1000 -- reaching level N of a stack takes N steps

---For each type, a function that passes on whatever a value refers to.
---@type table<string, fun(value: any, reach: fun(value: any))>
local follow = {}

function follow.table(value, reach)
  for key, item in next, value do
    reach(key)
    reach(item)
  end
  reach(debug.getmetatable(value))
end

---Passes on `get(owner, first)`, `get(owner, first + step)` and so on, while they have names.
local function each_named(get, owner, first, step, reach)
  for i = first, step * math.maxinteger, step do
    local name, value = get(owner, i)
    if not name then
      break
    end
    reach(value)
  end
end

follow["function"] = function(value, reach)
  each_named(debug.getupvalue, value, 1, 1, reach)
end

function follow.userdata(value, reach)
  each_named(function(_, i)
    local item, exists = debug.getuservalue(value, i)
    return exists, item
  end, value, 1, 1, reach)
  reach(debug.getmetatable(value))
end

function follow.thread(thread, reach)
  local function get_local(level, i)
    return debug.getlocal(thread, level, i)
  end
  -- On our own stack, getlocal is called from one level deeper than getinfo is.
  local shift = thread == coroutine.running() and 1 or 0
  reach(core.coroutine_body(thread))
  for level = 2 * shift, MOST_LEVELS do
    local call = debug.getinfo(thread, level, "f")
    if not call then
      break
    end
    reach(call.func)
    each_named(get_local, level + shift, 1, 1, reach)
    each_named(get_local, level + shift, -1, -1, reach)
  end
end

---@return thread[]
return function()
  local seen, queue, count, found = {}, {}, 0, {}
  local function reach(value)
    if HAS_REFERENCES[type(value)] and not seen[value] then
      count = count + 1
      seen[value], queue[count] = true, value
    end
  end
  seen[seen], seen[queue], seen[found] = true, true, true
  reach(debug.getregistry())
  reach((coroutine.running()))
  while count > 0 do
    local value = queue[count]
    count = count - 1
    found[#found + 1] = type(value) == "thread" and value or nil
    follow[type(value)](value, reach)
  end
  return found
end
