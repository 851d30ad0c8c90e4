--- Finds the coroutines that are older than a recording, by following every reference in the heap.

local core = require "profkit.core"

local HAS_REFERENCES = { table = true, ["function"] = true, userdata = true, thread = true }
local MAX_LEVELS = 1000 -- reaching level N of a stack takes N steps

---For each type, a function that passes on whatever a value refers to.
---@type table<string, fun(value: any, visit: fun(value: any))>
local follow = {}

function follow.table(value, visit)
  for key, item in next, value do
    visit(key)
    visit(item)
  end
  visit(debug.getmetatable(value))
end

---Passes on `get(owner, first)`, `get(owner, first + step)` and so on, while they have names.
local function each_named(get, owner, first, step, visit)
  for i = first, step * math.maxinteger, step do
    local name, value = get(owner, i)
    if not name then
      break
    end
    visit(value)
  end
end

follow["function"] = function(value, visit)
  each_named(debug.getupvalue, value, 1, 1, visit)
end

function follow.userdata(value, visit)
  each_named(function(_, i)
    local item, exists = debug.getuservalue(value, i)
    return exists, item
  end, value, 1, 1, visit)
  visit(debug.getmetatable(value))
end

function follow.thread(thread, visit)
  local function get_local(level, i)
    return debug.getlocal(thread, level, i)
  end
  -- On our own stack, getlocal is called from one level deeper than getinfo is.
  local shift = thread == coroutine.running() and 1 or 0
  visit(core.coroutine_body(thread))
  for level = 2 * shift, MAX_LEVELS do
    local call = debug.getinfo(thread, level, "f")
    if not call then
      break
    end
    visit(call.func)
    each_named(get_local, level + shift, 1, 1, visit)
    each_named(get_local, level + shift, -1, -1, visit)
  end
end

---@return thread[]
return function()
  local seen, queue, count, found = {}, {}, 0, {}
  local function visit(value)
    if HAS_REFERENCES[type(value)] and not seen[value] then
      count = count + 1
      seen[value], queue[count] = true, value
    end
  end
  seen[seen], seen[queue], seen[found] = true, true, true
  visit(debug.getregistry())
  visit((coroutine.running()))
  while count > 0 do
    local value = queue[count]
    count = count - 1
    if type(value) == "thread" then
      found[#found + 1] = value
    end
    follow[type(value)](value, visit)
  end
  return found
end
