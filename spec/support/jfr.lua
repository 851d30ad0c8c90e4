--- Writes small Java Flight Recorder files, with the types as async-profiler lays them out.

local jfr = {}

local function varint(value)
  local bytes = {}
  while #bytes < 8 and value >> 7 ~= 0 do
    bytes[#bytes + 1], value = value & 0x7f | 0x80, value >> 7
  end
  bytes[#bytes + 1] = value
  return string.char(table.unpack(bytes))
end

--- An integer is a varint, a string is UTF-8, and a table is its items or its `raw` bytes.
local function encode(value)
  if type(value) == "number" then
    return varint(value)
  elseif type(value) == "string" then
    return "\3" .. varint(#value) .. value
  end
  local parts = { value.raw }
  for _, item in ipairs(value) do
    parts[#parts + 1] = encode(item)
  end
  return table.concat(parts)
end

--- Its size counts itself, and is padded to four bytes, as the JVM's often is.
local function event(...)
  local body = encode { ... }
  local size = #body + 4
  return string.char(size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21)
    .. body
end

local SAMPLE = "startTime:long sampledThread:*Thread stackTrace:*StackTrace state:*ThreadState"
local INSTANT = "startTime:long eventThread:*Thread stackTrace:*StackTrace"
local WAIT = "startTime:long duration:ticks eventThread:*Thread stackTrace:*StackTrace"

--- A name, then fields as NAME:TYPE, with `*` for a constant and `[` for an array.
local VALUES = {
  "long",
  "int",
  "boolean",
  "float",
  "double",
  "java.lang.String",
  "jdk.jfr.Timespan value:String",
  "jdk.types.Symbol string:String",
  "jdk.types.ThreadState name:String",
  "java.lang.Class name:*Symbol",
  "java.lang.Thread osName:String javaName:String virtual:boolean",
  "jdk.types.Method type:*Class name:*Symbol descriptor:*Symbol",
  "jdk.types.StackFrame method:*Method lineNumber:int",
  "jdk.types.StackTrace truncated:boolean frames:[StackFrame",
}
local SIMPLE = { "simpleType", "true" }
local IS_SIMPLE = { ["jdk.types.Symbol"] = SIMPLE, ["jdk.types.ThreadState"] = SIMPLE }
local EVENTS = {
  "jdk.ExecutionSample " .. SAMPLE,
  "profiler.WallClockSample " .. SAMPLE .. " samples:int",
  "jdk.JavaMonitorEnter " .. WAIT .. " monitorClass:*Class",
  "jdk.ObjectAllocationInNewTLAB startTime:long stackTrace:*StackTrace objectClass:*Class"
    .. " allocationSize:long tlabSize:long",
  "jdk.CPUTimeSamplesLost startTime:long lostSamples:int",
  "app.Sale item:String price:float " .. WAIT,
  "jdk.ActiveSetting startTime:long id:long name:String value:String",
  "jdk.ThreadStart startTime:long thread:*Thread parentThread:*Thread",
  "jdk.ObjectAllocationSample " .. INSTANT .. " weight:long",
  "jdk.ObjectAllocationOutsideTLAB " .. INSTANT .. " allocationSize:long",
  "jdk.OldObjectSample " .. INSTANT .. " objectSize:long",
  "jdk.MethodTrace " .. WAIT .. " method:*Method",
  "datadog.MethodSample " .. INSTANT .. " weight:long",
  "datadog.ObjectSample " .. INSTANT .. " size:long weight:float",
  "datadog.HeapLiveObject " .. INSTANT .. " size:long weight:float",
  "jdk.NativeMethodSample " .. SAMPLE,
  "jdk.ThreadPark " .. WAIT .. " parkedClass:*Class previousOwner:*Thread",
  "app.Request "
    .. WAIT
    .. " route:String status:int cached:boolean load:double id:long queued:ticks",
  "jdk.GCPhasePause startTime:long duration:ticks eventThread:*Thread name:String",
  "jdk.SystemProcess startTime:long duration:ticks commandLine:String",
  "profiler.Malloc " .. INSTANT .. " address:long size:long",
  "profiler.Free " .. INSTANT .. " address:long",
}

--- Gives the event, and each type's id by its last name. `rename` may change a type's line.
local function metadata(first_id, rename)
  local ids, strings, places = {}, {}, {}
  local all = table.move(EVENTS, 1, #EVENTS, #VALUES + 1, { table.unpack(VALUES) })
  for i, line in ipairs(all) do
    ids[line:match("%S+"):match "%w+$"] = first_id + i
  end
  local function element(tag, attributes, children)
    local function place(text)
      if not places[text] then
        strings[#strings + 1], places[text] = text, #strings
      end
      return places[text]
    end
    for i, text in ipairs(attributes) do
      attributes[i] = place(tostring(text))
    end
    return { place(tag), #attributes // 2, attributes, #children, children }
  end
  local classes = {}
  for i, original in ipairs(all) do
    local fields, line = {}, rename and rename(original) or original
    for name, mark, of in line:gmatch " (%w+):([*[]?)(%w+)" do
      local extra = ({ ["*"] = { "constantPool", "true" }, ["["] = { "dimension", 1 } })[mark] or {}
      local unit = of == "ticks"
        and element("annotation", { "class", ids.Timespan, "value", "TICKS" }, {})
      fields[#fields + 1] = element(
        "field",
        { "name", name, "class", ids[of] or ids.long, table.unpack(extra) },
        { unit or nil }
      )
    end
    local super = i > #VALUES and { "superType", "jdk.jfr.Event" }
      or IS_SIMPLE[original:match "%S+"]
      or {}
    classes[i] = element(
      "class",
      { "name", line:match "%S+", "id", first_id + i, table.unpack(super) },
      fields
    )
  end
  local region = element("region", { "locale", "en_US", "gmtOffset", 0 }, {})
  local root = element("root", {}, { element("metadata", {}, classes), region })
  return event(0, 0, 0, first_id, #strings, strings, root), ids
end

--- A chunk of `records`. Each is an event, as its type's last name and its values; or constants, as
--- `{ pools = { TYPE = { [id] = value } }, ends_flush = true }`. A tick is 1 us, from `start` ns.
function jfr.chunk(records, options)
  options = options or {}
  local body, ids = metadata(options.first_id or 10, options.rename)
  local last_pools = 0
  for _, record in ipairs(records) do
    if record.pools then
      local pools = {}
      for name, constants in pairs(record.pools) do
        local entries = {}
        for id, value in pairs(constants) do
          entries[#entries + 1] = encode { id, value }
        end
        table.sort(entries)
        pools[#pools + 1] = encode { ids[name], #entries, { raw = table.concat(entries) } }
      end
      table.sort(pools)
      local at = 68 + #body
      local back = last_pools > 0 and last_pools - at or 0
      body = body
        .. event(1, 0, 0, back, record.ends_flush and 1 or 0, #pools, { raw = table.concat(pools) })
      last_pools = at
    elseif record[1] == "ActiveSetting" then -- its type, name and value
      body = body .. event(ids.ActiveSetting, 0, ids[record[2]] or 0, record[3], record[4])
    else
      body = body .. event(ids[record[1]], table.unpack(record, 2))
    end
  end
  local state = options.is_open and 1 or 0
  local header = (">c4 I2 I2 i8 i8 i8 i8 i8 i8 i8 B I3"):pack(
    "FLR",
    2,
    0,
    68 + #body,
    last_pools,
    68,
    options.start or 0,
    options.duration or 0,
    0,
    1000000,
    state,
    1
  )
  return header .. body
end

return jfr
