--- What the profiles of jemalloc and gperftools share: stacks of addresses, and then a copy of
--- /proc/self/maps that says which binaries those are in.

local pk = require "profkit"

---@alias profkit.Region { first: integer, last: integer, offset: integer, mapping: profkit.Mapping }
---@alias profkit.IsAllocator fun(fn: profkit.Function, is_inlined: boolean): boolean

---@class profkit.MappedStacks
---@field input profkit.Input
---@field builder profkit.Builder
---@field stacks { addresses: integer[], cost: profkit.Cost }[] leaf first, each within its instruction
---@field usual_limit integer of a stack's depth
---@field regions profkit.Region[] in order
local MappedStacks = {}
MappedStacks.__index = MappedStacks

---@param input profkit.Input
---@param builder profkit.Builder
---@param usual_limit integer how many frames the profiler keeps, unless told otherwise
---@return profkit.MappedStacks
function MappedStacks.new(input, builder, usual_limit)
  return setmetatable(
    { input = input, builder = builder, usual_limit = usual_limit, stacks = {}, regions = {} },
    MappedStacks
  )
end

---@param addresses integer[]
---@param cost profkit.Cost
function MappedStacks:add(addresses, cost)
  table.insert(self.stacks, { addresses = addresses, cost = cost })
  self.input:check_memory()
end

---Reads the rest of the input. A line `build=DIR` says what `$build` stands for.
function MappedStacks:read_maps()
  local recorded, build = self.input:modified(), "$build"
  for line in self.input:lines() do
    build = line:match "^%s*build=(.*)" or build
    local first, after, offset, inode, path =
      line:match "^%s*(%x+)%-(%x+) ..x. (%x+) %S+ (%d+) +(%S.*)"
    if first then
      path = path:match "^(.*%S)":gsub(" %(deleted%)$", ""):gsub("%$build%f[^%w_]", function()
        return build
      end)
      inode = math.tointeger(tonumber(inode))
      table.insert(self.regions, {
        first = tonumber(first, 16),
        last = tonumber(after, 16) - 1,
        offset = tonumber(offset, 16),
        mapping = { path = path, inode = inode ~= 0 and inode or nil, recorded = recorded },
      })
      self.input:check_memory()
    end
  end
  table.sort(self.regions, function(a, b)
    return a.first < b.first
  end)
  if #self.regions == 0 and #self.stacks > 0 then
    local message =
      "%s: the file is cut off before its mapped libraries, so addresses have no names"
    self.builder:cut(message:format(self.input.name))
  end
end

---@param address integer
---@return profkit.Address?
function MappedStacks:place(address)
  local regions, low, high = self.regions, 1, #self.regions
  while low <= high do
    local middle = (low + high) // 2
    local region = regions[middle]
    if address < region.first then
      high = middle - 1
    elseif address > region.last then
      low = middle + 1
    else
      return { mapping = region.mapping, offset = address - region.first + region.offset }
    end
  end
end

---@param place profkit.Address?
---@return boolean
local function may_deliver_signals(place)
  return not place or place.mapping.path:find "/libc[.-]" ~= nil or place.mapping.path == "[vdso]"
end

---Gives each mapping the offsets that calls returned to, which show whether its file has changed.
---A signal's handler returns to the C library, and that to where there was no call.
function MappedStacks:note_returns()
  local is_noted = {}
  for _, stack in ipairs(self.stacks) do
    for i = 2, #stack.addresses do
      local address = stack.addresses[i]
      if not is_noted[address] then
        is_noted[address] = true
        local place = self:place(address)
        if
          place
          and not (
            may_deliver_signals(place) or may_deliver_signals(self:place(stack.addresses[i - 1]))
          )
        then
          place.mapping.returns = place.mapping.returns or {}
          table.insert(place.mapping.returns, place.offset + 1)
        end
      end
    end
  end
end

---The frames of an address, root first, and whether it is in the allocator.
---@param address integer
---@param symbolizer profkit.Symbolizer
---@param is_allocator? profkit.IsAllocator
---@return { [integer]: integer, is_allocator: boolean? }
function MappedStacks:frames(address, symbolizer, is_allocator)
  local builder, place, name = self.builder, self:place(address), ("0x%x"):format(address)
  if not place then
    return { builder:fn { name = name } }
  elseif is_allocator and is_allocator({ name = name, module = place.mapping.path }, false) then
    return { is_allocator = true }
  end
  local found, frames = symbolizer:frames(place), {}
  for i, frame in ipairs(found or {}) do
    if is_allocator and is_allocator(frame.fn, i > 1) then
      frames.is_allocator = true
      break
    end
    frames[i] = builder:at(builder:fn(frame.fn), frame.line, frame.file)
  end
  return found and frames or { builder:address(place) }
end

---What tells the process from others: where its program and libc were loaded, which is random. A
---forked child has the same addresses, so its pid counts too, where the allocator named the file.
---@return string
function MappedStacks:process()
  local file = self.input.name:match "[^/]*$"
  local pid = file:match "%.(%d+)%.%d+%.[fimu]%d*%.heap" or file:match "_(%d+)%.%d%d%d%d+%.heap"
  local marks = { pid or "" }
  for i, region in ipairs(self.regions) do
    if i == 1 or region.mapping.path:find "/libc[.-]" or region.mapping.path == "[vdso]" then
      table.insert(marks, ("%x %s"):format(region.first, region.mapping.path))
    end
  end
  return table.concat(marks, "\n")
end

---A stack has lost its root if none is deeper, it reaches the profiler's usual limit, and no
---shallower one starts where it does.
---@return fun(addresses: integer[]): boolean
function MappedStacks:truncation_test()
  local limit, is_root = self.usual_limit, {}
  for _, stack in ipairs(self.stacks) do
    limit = math.max(limit, #stack.addresses)
  end
  for _, stack in ipairs(self.stacks) do
    local depth = #stack.addresses
    if 0 < depth and depth < limit then
      is_root[stack.addresses[depth]] = true
    end
  end
  return function(addresses)
    return #addresses == limit and not is_root[addresses[limit]]
  end
end

---Makes the profile. A stack ends where it enters the allocator, so that whoever asked for memory
---has it as self cost.
---@param options profkit.LoadOptions
---@param is_allocator? profkit.IsAllocator
---@return profkit.Profile?, string?
function MappedStacks:finish(options, is_allocator)
  local symbolizer <close> = pk.symbolizer {
    symbols = options.symbols,
    no_debug_info = options.no_debug_info,
    needs = options.needs,
  }
  local known, is_truncated = {}, self:truncation_test()
  self:note_returns()
  for _, stack in ipairs(self.stacks) do
    local path =
      { is_truncated(stack.addresses) and self.builder:fn { name = "[truncated]" } or nil }
    for i = #stack.addresses, 1, -1 do
      local address = stack.addresses[i]
      local frames = known[address] or self:frames(address, symbolizer, is_allocator)
      known[address] = frames
      table.move(frames, 1, #frames, #path + 1, path)
      if frames.is_allocator then
        break
      end
    end
    self.builder:stack(path, stack.cost)
  end
  if is_allocator and self.regions[1] then
    self.builder:snapshot(self:process())
  end
  local profile, problem = self.builder:finish()
  return profile and symbolizer:finish(profile), problem
end

return MappedStacks
