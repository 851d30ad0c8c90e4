--- Drives the scanner in csrc/formats/pprof/, which sums the samples and makes the frames. This
--- judges the header, the labels, and the frames that are only addresses.

local module = (...):match "^(.*)%."
local core = require "profkit.core"
local pk = require "profkit"
local read_header = require(module .. ".header")

-- The label that `pprof -diff_base` gives the samples that it subtracts.
local DIFF_BASE = "pprof::base"

local MAPPINGS_COMPARED, LOWEST_RANDOM_ADDRESS = 3, 1 << 40

---Numbers become text, with their unit if they have one. The values of one key are joined.
---@param labels profkit.core.PprofLabel[]
---@return table<string, string>
local function label_set(labels)
  local set = {}
  for _, label in ipairs(labels) do
    local key, value, number = label.key or "", label.text, label.number
    local unit = label.unit ~= "" and label.unit
    if not value or (value == "" and (number ~= 0 or unit)) then
      value = unit and number .. " " .. unit or tostring(number)
    end
    set[key] = set[key] or {}
    table.insert(set[key], value)
  end
  for key, values in pairs(set) do
    set[key] = table.concat(values, ",")
  end
  return set
end

---@param scanner profkit.core.Pprof
---@param builder profkit.Builder
---@param count integer of the file's distinct sets
---@return integer[] handles
local function label_handles(scanner, builder, count)
  local handles = {}
  for i = 1, count do
    local set = label_set(scanner:labels(i))
    if set[DIFF_BASE] then
      for _, metric in ipairs(builder.metrics) do
        metric.base_label = DIFF_BASE
      end
    end
    handles[i] = builder:labels(set)
  end
  return handles
end

---Marks a dump of a heap. The random addresses of its libraries and vdso tell its process from others.
---@param scanner profkit.core.Pprof
---@param builder profkit.Builder
local function mark_heap(scanner, builder)
  for _, metric in ipairs(builder.metrics) do
    if metric.name == "inuse_space" then
      local starts = {}
      for id = 1, MAPPINGS_COMPARED do
        local start = scanner:mapping(id).start
        starts[#starts + 1] = start >= LOWEST_RANDOM_ADDRESS and start or nil
      end
      return starts[1] and builder:snapshot(table.concat(starts, " "))
    end
  end
end

---@param mapping profkit.core.PprofMapping
---@return profkit.Mapping
local function binary_of(mapping)
  return { path = mapping.path or "", build_id = (mapping.build_id or ""):lower():match "^%x+$" }
end

---Gives the function from a mapping's id to the prefix of its instructions.
---@param scanner profkit.core.Pprof
---@param builder profkit.Builder
---@param recorded integer? when the file was written
---@param symbols string? the directory that binaries are looked for in first
---@return fun(id: integer, field: "offset"|"virtual"): integer?
local function prefixes(scanner, builder, recorded, symbols)
  local binaries = {}
  return function(id, field)
    binaries[id] = binaries[id] or binary_of(scanner:mapping(id))
    binaries[id].recorded, binaries[id].symbols = recorded, symbols
    return builder:_instruction_prefix(binaries[id], field)
  end
end

---Gives the function from a mapping's id and an address to the handle of a function.
---@param scanner profkit.core.Pprof
---@param builder profkit.Builder
---@return fun(id: integer, address: integer): integer
local function addresses(scanner, builder)
  local mappings, binaries = {}, {}
  return function(id, address)
    mappings[id] = mappings[id] or scanner:mapping(id)
    local mapping, name = mappings[id], ("0x%x"):format(address)
    local path, offset = mapping.path or "", address - mapping.start
    if path == "" or not math.ult(offset, mapping.limit - mapping.start) then
      return builder:fn { name = name, module = path }
    end
    binaries[id] = binaries[id] or binary_of(mapping)
    return builder:address { mapping = binaries[id], offset = offset + mapping.offset, name = name }
  end
end

---@param input profkit.Input
---@param options profkit.LoadOptions?
---@return profkit.Profile?, string?
return function(input, options)
  local cut_at ---@type integer? the offset of the last field, if the file is cut off
  local function fail(problem, byte, is_missing)
    if cut_at then
      input:fail("the file is cut off: " .. problem, cut_at)
    end
    problem = is_missing and problem .. "; is the file cut off?" or problem
    input.failure = byte and input:locate(problem, byte) or ("%s: %s"):format(input.name, problem)
    error(input.failure, 0)
  end
  local scanner <close> = core.pprof(input.stream, fail, pk.limits.memory)
  local last_field, is_field_cut = scanner:run()
  while not last_field do
    input:tick()
    last_field, is_field_cut = scanner:run()
  end
  cut_at = (is_field_cut or input:is_cut()) and last_field or nil

  local file = scanner:header()
  local header = read_header(file, fail)
  local builder <close> = input:builder {
    metrics = header.metrics,
    shape = header.flat and "flat" or "stacks",
    counted = header.calls ~= nil,
  }
  for _, note in ipairs(header.notes) do
    builder:note(note)
  end
  -- A profile with a duration is the change over that time, and no snapshot.
  if not header.is_export and file.duration == 0 then
    mark_heap(scanner, builder)
  end
  local is_dropped, why_not
  if not header.flat and (file.drop_frames or "") ~= "" then
    is_dropped, why_not = require(module .. ".drop_frames")(file.drop_frames, file.keep_frames)
  end
  if why_not then
    builder:warn(input.name .. ": " .. why_not)
  end
  scanner:resolve(
    builder.store,
    label_handles(scanner, builder, file.label_sets),
    header.factors,
    header.calls,
    builder:fn { name = builder.NO_STACK },
    header.flat,
    header.is_export,
    addresses(scanner, builder),
    is_dropped,
    prefixes(scanner, builder, input:modified(), (options or {}).symbols)
  )
  if cut_at and not input:is_cut() then
    builder:cut(input:locate("the file is cut off; its last field is left out", cut_at))
  end
  return builder:finish {
    metric = header.default,
    recorded = file.time > 0 and file.time // 1000000000 or nil,
    estimated = header.estimated,
    self_estimated = header.self_estimated,
  }
end
