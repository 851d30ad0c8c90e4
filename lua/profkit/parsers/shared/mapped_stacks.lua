--- What the profiles of jemalloc and gperftools share: stacks of addresses, and then a copy of
--- /proc/self/maps that says which binaries those are in.

local pk = require "profkit"

---@class profkit.MappedStacks
---@field input profkit.Input
---@field builder profkit.Builder
---@field stacks { addresses: integer[], cost: profkit.Cost }[] leaf first, each within its instruction
---@field regions { first: integer, last: integer, offset: integer, mapping: profkit.Mapping }[]
local MappedStacks = {}
MappedStacks.__index = MappedStacks

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.MappedStacks
function MappedStacks.new(input, builder)
  return setmetatable({ input = input, builder = builder, stacks = {}, regions = {} }, MappedStacks)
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
  if #self.regions == 0 and #self.stacks > 0 then
    local message =
      "%s: the file is cut off before its mapped libraries, so addresses have no names"
    self.builder:cut(message:format(self.input.name))
  end
end

---The frames of an address, root first, and whether it is in the allocator.
---@param address integer
---@param symbolizer profkit.Symbolizer
---@param is_allocator? fun(fn: profkit.Function): boolean
---@return { [integer]: integer, is_allocator: boolean? }
function MappedStacks:frames(address, symbolizer, is_allocator)
  local builder, name = self.builder, ("0x%x"):format(address)
  for _, region in ipairs(self.regions) do
    if region.first <= address and address <= region.last then
      local place = { mapping = region.mapping, offset = address - region.first + region.offset }
      local found, frames = symbolizer:frames(place), {}
      if
        not found
        and is_allocator
        and is_allocator { name = name, module = region.mapping.path }
      then
        return { is_allocator = true }
      end
      for i, frame in ipairs(found or {}) do
        if is_allocator and is_allocator(frame.fn) then
          frames.is_allocator = true
          break
        end
        frames[i] = builder:at(builder:fn(frame.fn), frame.line, frame.file)
      end
      return found and frames or { builder:address(place) }
    end
  end
  return { builder:fn { name = name } }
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

---Makes the profile. A stack ends where it enters the allocator, so that whoever asked for memory
---has it as self cost.
---@param options profkit.LoadOptions
---@param is_allocator? fun(fn: profkit.Function): boolean
---@return profkit.Profile?, string?
function MappedStacks:finish(options, is_allocator)
  local symbolizer <close> =
    pk.symbolizer { symbols = options.symbols, no_debug_info = options.no_debug_info }
  local known = {}
  for _, stack in ipairs(self.stacks) do
    local path = {}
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
