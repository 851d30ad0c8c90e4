--- Names the C frames of a recording, from the binaries that this process has mapped.

local Symbolizer = require "profkit.read.symbolizer"
local core = require "profkit.core"

---@class profkit.CFrames
---@field private session profkit.core.Session
---@field private symbolizer profkit.Symbolizer
---@field private regions { first: integer, last: integer, offset: integer, mapping: profkit.Mapping }[]
---@field private lua? profkit.Mapping the binary that Lua itself is in
---@field private known table<integer, profkit.CFrame[]>
local CFrames = {}
CFrames.__index = CFrames

---@class profkit.CFrame
---@field fn profkit.Function|profkit.Address
---@field line? integer
---@field is_inside_lua? boolean it has no name, and is in Lua's own binary

local UNKNOWN = { { fn = { name = "[unknown]" } } }
local CODE = "^(%x+)%-(%x+) ..x. (%x+) %S+ (%d+) +(.+)"

---@param session profkit.core.Session
---@return profkit.CFrames
function CFrames.new(session)
  local self = setmetatable(
    { session = session, symbolizer = Symbolizer.new(), regions = {}, known = {} },
    CFrames
  )
  local maps <close> = io.open "/proc/self/maps"
  for line in (maps and maps:read "a" or ""):gmatch "[^\n]+" do
    local first, last, offset, inode, path = line:match(CODE)
    if first then
      local mapping = { path = path:gsub(" %(deleted%)$", ""), inode = tonumber(inode) }
      mapping.is_this_kernel = true
      table.insert(self.regions, {
        first = tonumber(first, 16),
        last = tonumber(last, 16),
        offset = tonumber(offset, 16),
        mapping = mapping,
      })
    end
  end
  local inside_lua = self:place(session:state().lua_address)
  self.lua = inside_lua and inside_lua.mapping
  return self
end

---@private
---@param address integer
---@return profkit.Address?
function CFrames:place(address)
  for _, region in ipairs(self.regions) do
    if region.first <= address and address < region.last then
      return { mapping = region.mapping, offset = address - region.first + region.offset }
    end
  end
end

---@private
---@param address integer
---@param start integer of its function
---@return profkit.CFrame[]
function CFrames:look_up(address, start)
  local place = self:place(address)
  local named = place and self.symbolizer:frames(place)
  if not named then -- all of a function's addresses go by that of its start
    local fn = self:place(start)
    local is_inside_lua = fn and fn.mapping == self.lua and core.open_elf ~= nil
    return fn and { { fn = fn, is_inside_lua = is_inside_lua } } or UNKNOWN
  end
  local frames = {}
  for i, frame in ipairs(named) do
    frames[i] = { fn = frame.fn, line = frame.file == frame.fn.file and frame.line or nil }
  end
  return frames
end

---The function of a session's C frame and those inlined there, outermost first.
---@param id integer
---@return profkit.CFrame[]
function CFrames:at(id)
  self.known[id] = self.known[id] or self:look_up(self.session:c_frame_at(id))
  return self.known[id]
end

---Demangles the names, and warns of binaries that have too few.
---@param profile profkit.Profile
---@return profkit.Profile
function CFrames:finish(profile)
  return self.symbolizer:finish(profile)
end

return CFrames
