--- Async events, which may end on another thread than they began on. As in Chrome, those of one
--- category, scope and id belong together; the older kind must also have one name. An id holds for the
--- whole trace, unless it is `id2.local`, which holds for one process.

local values = require((...):match "^.*%." .. "values")

local find, sub, text = string.find, string.sub, values.text

local async = {
  ---As `spans:add` takes them.
  EDGES = { b = 1, e = -1, n = 0, S = 1, F = -1, T = 2, p = -2 },
  ---The fields that `keys` needs.
  IDS = { "id", "id2.global", "id2.local" },
}

local IS_NESTABLE = { b = true, e = true, n = true }
local IDS_PER_GROUP = 1 << 32

---@return fun(key: string): integer number_of gives each distinct key a number, from 1
local function numbering()
  local numbers, count = {}, 0
  return function(key)
    if not numbers[key] then
      count = count + 1
      numbers[key] = count
    end
    return numbers[key]
  end
end

---@return fun(event: table): integer, integer groups_of gives what its key starts from, in the trace and in its process
---@return fun(groups: profkit.Column, own_groups: profkit.Column, ...: profkit.Column): profkit.Column keys_of takes those and the IDS
function async.matcher()
  local group_number, id_number = numbering(), numbering()

  local function groups_of(event)
    local name = IS_NESTABLE[event.ph] and "" or "=" .. (text(event.name) or "")
    local group = values.key(text(event.cat), text(event.scope)) .. values.key(name)
    return group_number(group) * IDS_PER_GROUP,
      group_number(group .. values.key(text(event.pid))) * IDS_PER_GROUP
  end

  ---Most ids are small hexadecimal counters, which need no table: they are the upper half of a group.
  local function id_of(json)
    local is_counter = #json <= #'"0x1234567"' and find(json, '^"0x[1-9a-f][0-9a-f]*"$')
    return is_counter and IDS_PER_GROUP // 2 + tonumber(sub(json, 4, -2), 16)
      or id_number(json:byte() == 34 and json or '"' .. json .. '"') -- 7 and "7" are one id
  end

  local function keys_of(groups, own_groups, ids, global_ids, own_ids)
    local keys = groups + ids:map(id_of):fill(global_ids:map(id_of))
    return keys:fill(own_groups + own_ids:map(id_of)):fill(groups)
  end

  return groups_of, keys_of
end

return async
