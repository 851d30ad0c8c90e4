--- All that a .profkit file says of its profile beside the tables of its store.

local addresses = require "profkit.model.addresses"
local inlined = require "profkit.model.inlined"
local util = require "profkit.base.util"
local values = require "profkit.model.saved.values"

local about = {}

local TEXTS, NUMBERS = { "string" }, { "number" }

-- stylua: ignore
local SCHEMA = {
  shape = "string", counted = "boolean", metric = "string",
  metrics = { {
    name = "string", unit = "string", kind = "string", ["period?"] = "number", ["interval?"] = "number",
    ["level?"] = "boolean", ["waits?"] = "boolean", ["base_label?"] = "string",
  } },
  format = "string", ["source?"] = "string", ["sources?"] = TEXTS,
  ["command?"] = "string", ["recorded?"] = "integer", ["duration?"] = "integer",
  ["estimated?"] = "boolean", ["self_estimated?"] = "boolean", ["lacks_time?"] = "boolean",
  ["time_unit?"] = "string", ["has_spans?"] = "boolean", ["cut?"] = { message = "string", is_certain = "boolean" },
  warnings = TEXTS, filters = TEXTS, matches = TEXTS,
  ["inlined?"] = TEXTS,
  ["unfiltered?"] = NUMBERS, ["rootless?"] = NUMBERS,
  ["range?"] = { from = "integer", to = "integer" },
  ["snapshots?"] = { { heap = "string", ["source?"] = "string" } },
  ["mappings?"] = { {
    path = "string", ["build_id?"] = "string", ["inode?"] = "integer", ["generation?"] = "integer",
    ["recorded?"] = "integer", ["mapped?"] = "integer", ["returns?"] = { "integer" },
  } },
  ["addresses?"] = { { key = "string", ["mapping?"] = "integer", ["offset?"] = "integer", ["relative?"] = "integer",
    ["symbols?"] = "string" } },
}

---@param known profkit.Addresses
---@param with_paths boolean?
---@return table[] addresses one with no mapping stands for several places
---@return table[] mappings
local function listed(known, with_paths)
  local list, mappings, place_of = {}, {}, {}
  for i, key in ipairs(util.sorted_keys(known)) do
    local address = known[key] or {}
    local mapping = address.mapping
    if mapping and not place_of[mapping] then
      table.insert(mappings, mapping)
      place_of[mapping] = #mappings
    end
    list[i] = {
      key = key,
      mapping = place_of[mapping],
      offset = address.offset,
      relative = address.relative,
      symbols = with_paths and address.symbols or nil,
    }
  end
  return list, mappings
end

---A message about an input starts with its path, of which only the last part is kept.
---@param message string
---@param sources string[]
---@return string
local function without_directory(message, sources)
  for _, source in ipairs(sources) do
    if message:sub(1, #source + 1) == source .. ":" then
      return message:sub(source:match "^.*/()" or 1)
    end
  end
  return message
end

---@param profile profkit.Profile
---@param with_paths boolean? of the files that it was read from
---@return string
function about.encode(profile, with_paths)
  local fields = {
    unfiltered = profile._unfiltered,
    rootless = profile._rootless or nil,
    range = profile._range,
    lacks_time = profile._lacks_time,
    snapshots = profile._snapshots and util.map(profile._snapshots, function(snapshot)
      return with_paths and snapshot or { heap = snapshot.heap }
    end),
  }
  for name, value in pairs(profile) do
    if SCHEMA[name] or SCHEMA[name .. "?"] then
      fields[name] = value
    end
  end
  if not with_paths then
    local cut, sources = profile.cut, profile.sources
    fields.sources = nil
    fields.cut = cut and util.merged(cut, { message = without_directory(cut.message, sources) })
    fields.warnings = util.map(profile.warnings, function(warning)
      return without_directory(warning, sources)
    end)
  end
  for _, fn in ipairs(profile._inlined and profile._data:used() or {}) do
    if fn and profile:is_inlined(fn) then
      fields.inlined = fields.inlined or {}
      table.insert(fields.inlined, inlined.key(fn))
    end
  end
  if profile._addresses then
    fields.addresses, fields.mappings = listed(profile._addresses, with_paths)
  end
  return values.encode(fields)
end

---@param bytes string
---@return table? # nil if they are damaged
function about.decode(bytes)
  local fields = values.decode(bytes, SCHEMA)
  for _, name in ipairs(fields and { "unfiltered", "rootless" } or {}) do
    if fields[name] and #fields[name] ~= #fields.metrics then
      return nil
    end
  end
  for _, metric in ipairs(fields and fields.metrics or {}) do
    if metric.period and metric.period < 0 then
      return nil
    end
  end
  local range, duration = fields and fields.range, fields and fields.duration or 0
  local has_sound_range = not range or range.from >= 0 and range.to >= 0
  return has_sound_range and duration >= 0 and duration < math.maxinteger and fields or nil
end

---The fields of a profile, from what `decode` gave.
---@param fields table
---@return table
function about.profile_fields(fields)
  local known = fields.addresses and {}
  for _, address in ipairs(fields.addresses or {}) do
    local mapping = address.mapping and (fields.mappings or {})[address.mapping]
    local given = mapping
      and {
        mapping = mapping,
        offset = address.offset,
        relative = address.relative,
        symbols = address.symbols,
      }
    known[address.key] = given and addresses.check(given) or false
  end
  -- stylua: ignore
  return {
    format = fields.format, source = fields.source, sources = fields.sources, cut = fields.cut,
    warnings = fields.warnings, filters = fields.filters, matches = fields.matches,
    _unfiltered = fields.unfiltered, _rootless = fields.rootless, _range = fields.range,
    _inlined = fields.inlined and util.set(fields.inlined),
    _snapshots = fields.snapshots, _addresses = known, _lacks_time = fields.lacks_time or nil,
    _duration = fields.lacks_time and fields.duration or nil,
  }
end

return about
