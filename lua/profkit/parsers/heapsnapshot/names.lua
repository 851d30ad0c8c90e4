--- What V8's nodes and edges mean: which edges hold memory, and what each may be called.
--- No string's text becomes a name, nor does a regular expression, a symbol or a key that is data.

---Nodes that are alike.
---@class profkit.V8Class
---@field type string
---@field name string empty where it would be a value
---@field is_large boolean it has more edges than a record has fields
---@field is_weak boolean it has a weak edge

local names = {}

local BY_RUNTIME, BY_STACK, BY_CODE = 1, 2, 3 -- the ranks

-- stylua: ignore start
local HAS_NAME = { object = true, native = true, synthetic = true, code = true, array = true }
local KINDS = { ["concatenated string"] = "string", ["sliced string"] = "string", hidden = "system" }
local MACHINERY = { code = "(code)", ["object shape"] = "(shape)" }
local ROOT_RANKS = {
  ["(Stack roots)"] = BY_STACK, ["(Handle scope)"] = BY_STACK, ["(Internalized strings)"] = BY_CODE,
  ["(External strings)"] = BY_CODE, ["(Compilation cache)"] = BY_CODE, ["(Builtins)"] = BY_CODE,
}
local SPELLS_NAMES = {
  ["(constant pool)"] = true, ["system / ScopeInfo"] = true, ["(Read-only roots)"] = true,
  ["system / ObjectBoilerplateDescription"] = true,
}
-- stylua: ignore end

---Whether the name of a node of this type is needed, and is no value.
---@param type string
---@return boolean
function names.node_has_name(type)
  return HAS_NAME[type] or false
end

---Whether the name of an edge is needed. Most are only the numbers of slots.
---@param holder profkit.V8Class its name is not known yet
---@param type string
---@return boolean
function names.edge_has_name(holder, type)
  local is_slot = holder.type == "synthetic" or holder.type == "array" and not holder.is_weak
  return type == "property" or type == "context" or type == "internal" and not is_slot
end

---Whether the strings that a node holds are written in the program.
---@param class profkit.V8Class
---@return boolean
function names.spells_names(class)
  return SPELLS_NAMES[class.name] or class.type == "code" and class.name == ""
end

---A browser puts an element's attributes in its name, and a window's address.
---@param name string
---@return string
local function without_values(name)
  local tag = name:match "^[%a ]*<[%w:-]+"
  return tag and tag .. ">" or (name:gsub(" /? ?%a[%w+.-]*:[^:].*", ""):gsub(" / %d+ entries$", ""))
end

---@param class profkit.V8Class
---@return string kind its label
---@return string? frame
---@return integer? rank
function names.of_node(class)
  local type, name = class.type, without_values(class.name)
  local kind = ("(%s)"):format(KINDS[type] or type)
  if MACHINERY[type] then
    return kind, MACHINERY[type], BY_CODE
  elseif name == "" then
    return kind
  elseif type == "synthetic" then -- the root's own children are all called (GC roots)
    return kind, name ~= "(GC roots)" and name or nil, ROOT_RANKS[name] or BY_RUNTIME
  elseif type == "native" then
    return name, not name:find "^system /" and name or nil
  end
  return type == "object" and name or kind
end

---@param holder profkit.V8Class
---@param name string
---@param is_spelt boolean the program's code has it
---@return string
local function of_property(holder, name, is_spelt)
  local key = name:match "^[gs]et (.*)" or name
  if name:find "^<symbol" then
    return "[symbol]"
  elseif not key:find "^#?[%a_$\128-\255][%w_$\128-\255]*$" then
    return "[*]"
  end
  local is_global = holder.name:find "^global%f[%W]" or holder.name:find "^Window%f[%W]"
  local is_dictionary = holder.is_large and (holder.name == "Object" or holder.name == "Array")
  return (is_global or is_spelt and not is_dictionary) and key or "[*]"
end

---@param holder profkit.V8Class
---@param type string
---@param name string
---@param is_spelt boolean
---@return boolean holds
---@return string? frame
---@return integer? rank
function names.of_edge(holder, type, name, is_spelt)
  if type == "weak" then
    return false
  elseif type == "shortcut" then -- the others repeat longer ways
    return holder.type == "synthetic", "global"
  elseif name:find "pair in WeakMap" then -- the key holds the value, and the table does not
    return holder.type ~= "array", "(weak entry)"
  elseif type == "context" then
    return true, name
  elseif name == "__proto__" then
    return true, name, BY_RUNTIME
  elseif type == "property" then
    return true, of_property(holder, name, is_spelt)
  elseif holder.type == "array" and holder.name == "(object properties)" then
    return true, nil, BY_RUNTIME -- its owner has the same edges, with names
  end
  local is_element = holder.type == "array" or type == "element" and holder.type == "object"
  return true, is_element and name ~= "map" and "[*]" or nil
end

return names
