--- The types that a chunk of a Java Flight Recorder file describes.

local KINDS = require((...):match "^.*%." .. "kinds")

---@class profkit.JfrField
---@field name string
---@field place integer
---@field type profkit.JfrType
---@field is_constant boolean it holds the id of a value in its type's pool
---@field is_array boolean
---@field nanoseconds? number in its unit, if it is a length of time
---@field names? table<integer, string> of the constants that it has held

---@class profkit.JfrType
---@field name string
---@field row integer what the scanner knows it by
---@field encoding string
---@field is_event boolean
---@field kind profkit.jfr.Kind
---@field fields table<string|integer, profkit.JfrField> by name, and by place
---@field roles table<string, profkit.JfrField> the fields that the scanner picks out

-- stylua: ignore
local ENCODINGS = {
  boolean = "byte", byte = "byte", char = "varint", short = "varint", int = "varint", long = "varint",
  float = "float", double = "double", ["java.lang.String"] = "string",
}
local STACK_ROLES = {
  ["jdk.types.StackTrace"] = { truncated = "truncated", frames = "frames" },
  ["jdk.types.StackFrame"] = { method = "method", line = "lineNumber" },
}
---A field has the first of these that it is named for.
-- stylua: ignore
local ROLES = {
  "time", "duration", "weight", "multiplier", "stack", "thread", "detail", "other_thread", "address",
  "truncated", "frames", "method", "line",
}
local IS_REFERENCE =
  { stack = true, thread = true, detail = true, other_thread = true, method = true }
local CLASS_FIELDS = { "objectClass", "monitorClass", "parkedClass", "thrownClass", "loadedClass" }
local NANOSECONDS = { NANOSECONDS = 1, MICROSECONDS = 1e3, MILLISECONDS = 1e6, SECONDS = 1e9 }

---@param event profkit.JfrType
---@return table<string, string> # the names of its fields, by role
local function event_roles(event)
  local fields, kind = event.fields, event.kind
  local chosen = {
    time = "startTime",
    duration = fields.timeSpan and "timeSpan" or "duration",
    weight = kind.weight,
    multiplier = kind.multiplier,
    stack = "stackTrace",
    thread = fields.sampledThread and "sampledThread" or "eventThread",
    detail = not kind.is_timed and "state" or nil,
    other_thread = kind.wall and (fields.notifier and "notifier" or "previousOwner"),
    address = kind.block and "address",
    method = event.name == "jdk.MethodTrace" and "method" or nil,
  }
  for _, name in ipairs(CLASS_FIELDS) do
    chosen.detail = fields[name] and name or chosen.detail
  end
  return chosen
end

---@param field profkit.JfrField
---@param role string
---@return boolean
local function suits(field, role)
  local is_record = field.type.encoding == "record"
  if role == "frames" then
    return field.is_array and is_record and not field.is_constant
  elseif
    (role == "multiplier") ~= (field.type.encoding == "float") or field.type.encoding == "double"
  then
    return false
  end
  return not field.is_array and field.is_constant == (IS_REFERENCE[role] or false)
end

---JDK 9 and 10 have other prefixes.
---@param name string?
---@return string?
local function modern_name(name)
  return name
    and (name:gsub("^com%.oracle%.jfr%.types%.", "jdk.types."):gsub("^com%.oracle%.jdk%.", "jdk."))
end

---Iterates over an element's children that have a tag.
---@param element table
---@param tag string
---@return fun(): table?
local function children(element, tag)
  local place = 0
  return function()
    repeat
      place = place + 1
    until not element[place] or element[place][0] == tag
    return element[place]
  end
end

---@param owner profkit.JfrType
---@param class table its element
---@param by_id table<string, profkit.JfrType>
---@param tick number in ns
---@return boolean # whether they are sound
local function read_fields(owner, class, by_id, tick)
  for element in children(class, "field") do
    local field = {
      name = element.name,
      place = #owner.fields + 1,
      type = by_id[element.class],
      is_constant = element.constantPool == "true",
      is_array = (element.dimension or "0") ~= "0",
    }
    if not (field.name and field.type) then
      return false
    end
    for annotation in children(element, "annotation") do
      local kind = by_id[annotation.class]
      if kind and kind.name == "jdk.jfr.Timespan" then
        field.nanoseconds = annotation.value == "TICKS" and tick or NANOSECONDS[annotation.value]
      end
    end
    owner.fields[field.place], owner.fields[field.name] = field, field
  end
  return true
end

---@param scanner profkit.core.Jfr
---@param owner profkit.JfrType
local function define_fields(scanner, owner)
  local names, role_of = owner.is_event and event_roles(owner) or STACK_ROLES[owner.name] or {}, {}
  for _, role in ipairs(ROLES) do
    local field = owner.fields[names[role]]
    if field and suits(field, role) and not role_of[field] then
      owner.roles[role], role_of[field] = field, role
    end
  end
  for _, field in ipairs(owner.fields) do
    local encoding = field.is_constant and "varint" or field.type.encoding
    scanner:add_field(owner.row, field.type.row, encoding, field.is_array, role_of[field])
  end
end

---Tells the scanner of the types, and gives them by row; or nothing, if they are damaged.
---@param scanner profkit.core.Jfr
---@param root table the metadata's root element
---@param tick number in ns
---@return profkit.JfrType[]?
---@return table<integer, string>? # the name of each type by its id, used or not
return function(scanner, root, tick)
  local types, classes, by_id, names = {}, {}, {}, {}
  local is_used = scanner:event_ids()
  for class in children(children(root, "metadata")() or {}, "class") do
    local id, is_event =
      math.tointeger(tonumber(class.id or "")), class.superType == "jdk.jfr.Event"
    local name = modern_name(class.name)
    if id then
      names[id] = name
    end
    if is_used[id] or not is_event then -- most types of event are unused, and skipping them saves time
      local row, encoding, kind = #types + 1, ENCODINGS[class.name] or "record", KINDS[name]
      local hold = kind.settle and (kind.settle == "first_weights" and "first of thread" or "all")
      if not (id and name) or scanner:add_type(id, encoding, hold) ~= row then
        return nil
      end
      types[row] = {
        name = name,
        row = row,
        encoding = encoding,
        is_event = is_event,
        kind = kind,
        fields = {},
        roles = {},
      }
      classes[row], by_id[class.id] = class, types[row]
    end
  end
  for row, owner in ipairs(types) do
    if owner.encoding == "record" and not read_fields(owner, classes[row], by_id, tick) then
      return nil
    end
    define_fields(scanner, owner)
  end
  return types, names
end
