--- The .profkit format, which holds a profile whole: in a file, or on its way from one process to
--- another. docs/profkit-format.md describes it.

local Builder = require "profkit.model.builder"
local about = require "profkit.model.saved.about"
local core = require("profkit.core").saved
local limits = require "profkit.base.limits"
local util = require "profkit.base.util"

local saved = { MAGIC = "\x89profkit\r\n\x1a\n" }

local VERSION = 1
---The size of a section, and its size in the file. If those differ it is compressed.
local SIZES, CHECKSUM = "<i8i8", "<I4"
local BLOCK = 16 << 20
---zstd can make 128 KiB of 4 bytes, and no more. A size is allocated only if it can be true.
local MOST_COMPRESSION = 1 << 15

---The store's sections, as in csrc/formats/profkit/sections.h, of which the last two are about time.
local TABLES, TIMELESS_TABLES = 8, 6

---@param profile profkit.Profile
---@param sink fun(piece: string)
---@param is_local boolean? for another process: it is not compressed, and has the paths of its sources
function saved.write(profile, sink, is_local)
  profile = profile:_with_all_metrics()
  local head = saved.MAGIC .. ("<I4"):pack(VERSION)
  local checksum = core.checksum(head, 0)
  local function write_section(bytes)
    local packed = not is_local and core.compress(bytes)
    local stored = packed and #packed < #bytes and packed or bytes
    local sizes = SIZES:pack(#bytes, #stored)
    checksum = core.checksum(stored, core.checksum(sizes, checksum))
    sink(sizes)
    sink(stored)
    sink(CHECKSUM:pack(checksum))
  end
  sink(head)
  write_section(about.encode(profile, is_local))
  for section = 1, TABLES do
    write_section(core.write_section(profile._data.store, section))
  end
end

---Gives a function that reads the next section, and returns a function that unpacks it.
---@param source { read: fun(self: any, size: integer): string? }
---@return fun(): fun(): string
local function sections_of(source)
  local function read(size) -- in blocks, as a damaged size must not be allocated
    local blocks = {}
    while size > 0 do
      local wanted = math.min(size, BLOCK)
      blocks[#blocks + 1], size = source:read(wanted) or "", size - wanted
      if #blocks[#blocks] < wanted then
        util.raise "the file is cut off; a .profkit file can only be read whole"
      end
    end
    return #blocks == 1 and blocks[1] or table.concat(blocks)
  end
  local head = read(#saved.MAGIC + 4)
  local version, checksum = ("<I4"):unpack(head, -4), core.checksum(head, 0)
  if head:sub(1, #saved.MAGIC) ~= saved.MAGIC then
    util.raise "expected the start of a .profkit file; was it copied as text?"
  elseif version ~= VERSION then
    util.raise("this is version %d of the .profkit format; it needs a newer profkit", version)
  end
  return function()
    local sizes = read(SIZES:packsize())
    local size, stored_size = SIZES:unpack(sizes)
    local stored = stored_size >= 0 and stored_size <= size and read(stored_size)
    checksum = stored and core.checksum(stored, core.checksum(sizes, checksum))
    if not stored or CHECKSUM:unpack(read(CHECKSUM:packsize())) ~= checksum then
      util.raise "the file is damaged: a checksum does not match"
    elseif size > stored_size * MOST_COMPRESSION then
      util.raise "the file is damaged: a section is smaller than it says"
    elseif size > limits.memory then
      util.raise "the file is over the memory limit (profkit.limits.memory)"
    end
    return function()
      return size == stored_size and stored or core.decompress(stored, size)
    end
  end
end

---Raises if what is read is damaged, cut off or too new.
---@param source { read: fun(self: any, size: integer): string? } an input, or a file
---@param needs profkit.Needs?
---@return profkit.Profile
function saved.read(source, needs)
  local next_section = sections_of(source)
  local fields = about.decode(next_section()()) or { metrics = {} }
  if not fields.metrics[1] then
    util.raise "the file is damaged: it does not describe a profile"
  end
  -- Lines are in the keys of stacks, and dropping them would take longer than reading them.
  local builder <close> = Builder.new {
    metrics = fields.metrics,
    shape = fields.shape,
    counted = fields.counted,
    needs = needs and util.joined(needs, { fields.shape == "stacks" and "lines" or nil }),
  }
  for section = 1, TABLES do
    local unpack = next_section()
    if section <= TIMELESS_TABLES or builder.keeps_time then
      core.read_section(builder.store, section, unpack(), fields.shape)
    end
  end
  if fields.has_spans then
    core.mark_spans(builder.store)
  end
  local profile, problem = builder:finish {
    metric = fields.metric,
    estimated = fields.estimated,
    self_estimated = fields.self_estimated,
    command = fields.command,
    recorded = fields.recorded,
    duration = fields.duration,
    time_unit = fields.time_unit,
  }
  if not (profile and util.try(profile.labels, profile)) then
    util.raise("the file is damaged: %s", problem or "it has labels that cannot be read")
  end
  return assert(profile):_with(about.profile_fields(fields))
end

return saved
