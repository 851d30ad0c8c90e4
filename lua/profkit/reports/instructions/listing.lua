--- Joins a profile's costs by address with the code that its binaries have there.

local pk = require "profkit"

---The self cost at one address or, once disassembled, of one instruction.
---@class profkit.InstructionCost
---@field address profkit.Instruction
---@field self number
---@field fn? profkit.Function the profile's, as are the file and line
---@field file? string
---@field line? integer
---@field frames? profkit.NamedFrame[] the binary's, outermost first

---@class profkit.NamedFrame: profkit.SourceFrame
---@field name string demangled

local listing = {}

---The costs at the addresses of some samples, hottest first.
---@param samples profkit.Columns
---@param places profkit.Column which all have an instruction
---@param limit integer 0 for all
---@return profkit.InstructionCost[]
---@return integer count without the limit
local function costs_at(samples, places, limit)
  local addresses <close> = samples.instruction:gather(places)
  local costs <close> = samples.cost:gather(places)
  local distinct <close>, found = addresses:distinct()
  local ids <close> = found
  local sums <close> = select(2, ids:group(costs)) ---@type profkit.Column
  local negated <close> = -sums
  local order <close> = negated:order()
  local firsts <close> = ids:find(pk.range(#distinct))
  local list, zeros = {}, #sums:where { [0] = true }
  for _, id in ipairs(order) do
    local sample = places[firsts[id]]
    if #list == limit and limit > 0 then
      break
    elseif sums[id] ~= 0 then
      list[#list + 1] = {
        address = distinct[id],
        self = sums[id],
        fn = samples.fn[sample],
        file = samples.file[sample],
        line = samples.line[sample],
      }
    end
  end
  return list, #distinct - zeros
end

---Puts instructions in the place of addresses. Several addresses may be of one instruction.
---@param costs profkit.InstructionCost[]
---@param symbolizer profkit.Symbolizer
---@return profkit.InstructionCost[]
---@return string[] warnings
local function disassembled(costs, symbolizer)
  local addresses, list, by_instruction = {}, {}, {}
  for i, cost in ipairs(costs) do
    addresses[i] = cost.address
  end
  local instructions, warnings = symbolizer:disassemble(addresses)
  for i, cost in ipairs(costs) do
    local known = by_instruction[instructions[i]]
    if known then
      known.self = known.self + cost.self
    else
      cost.address, by_instruction[instructions[i]] = instructions[i], cost
      table.insert(list, cost)
    end
  end
  return list, warnings
end

---Gives each cost the frames that its binary has for it, with readable names.
---@param costs profkit.InstructionCost[]
---@param symbolizer profkit.Symbolizer
---@return profkit.InstructionCost[] costs
local function add_frames(costs, symbolizer)
  local names = {}
  for _, cost in ipairs(costs) do
    local frames, stand_in = symbolizer:frames(cost.address)
    cost.frames = {}
    for i, frame in ipairs(frames or stand_in or {}) do
      local fn = frame.fn
      cost.frames[i] = { fn = fn, name = fn.name, file = frame.file, line = frame.line }
      names[#names + 1] = fn.name
    end
  end
  local readable = symbolizer:demangle(names)
  for _, cost in ipairs(costs) do
    for _, frame in ipairs(cost.frames) do
      frame.name = readable[frame.name] or frame.name
    end
  end
  return costs
end

---Gives a test for whether any frame of a cost, by its binary, is one of some functions of the profile.
---@param functions profkit.Rows
---@return fun(cost: profkit.InstructionCost): boolean
local function matcher(functions)
  local by_name = {}
  for _, fn in ipairs(functions) do
    by_name[fn.name] = by_name[fn.name] or {}
    table.insert(by_name[fn.name], fn)
  end
  return function(cost)
    for _, frame in ipairs(cost.frames) do
      for _, fn in ipairs(by_name[frame.name] or {}) do
        local file, other = (fn.file or ""):match "[^/]+$", (frame.fn.file or ""):match "[^/]+$"
        local in_module = not fn.module or fn.module == frame.fn.module
        if in_module and (not file or not other or file == other) then
          return true
        end
      end
    end
    return false
  end
end

---The hottest instructions.
---@param profile profkit.Profile
---@param limit integer 0 for all
---@param symbolizer profkit.Symbolizer
---@return profkit.InstructionCost[]
---@return string[] warnings
---@return integer count without the limit
function listing.hottest(profile, limit, symbolizer)
  local samples = profile:columns("samples", { lines = true })
  local costs, count = costs_at(samples, samples.instruction:where(), limit)
  local list, warnings = disassembled(costs, symbolizer)
  add_frames(list, symbolizer)
  return list, warnings, count - (#costs - #list)
end

---The costs in some functions, and in the code that was inlined into them. A profile has that code
---as functions that they call, and only the binary can tell it from the others.
---@param profile profkit.Profile
---@param of profkit.Selector
---@param is_within fun(cost: profkit.InstructionCost): boolean
---@param symbolizer profkit.Symbolizer
---@return profkit.InstructionCost[]
local function costs_of(profile, of, is_within, symbolizer)
  local has_callees = profile.shape == "stacks" and not profile.estimated
  local samples = (has_callees and profile:focus(of) or profile):columns(
    "samples",
    { lines = true }
  )
  local placed, is_own = samples.instruction:where(), pk.selector(of)
  local functions = samples.fn:gather(placed)
  local costs = costs_at(samples, placed:gather(functions:where(is_own)), 0)
  if has_callees then
    local others = functions:where(function(fn)
      return not is_own(fn)
    end)
    for _, cost in ipairs(add_frames(costs_at(samples, placed:gather(others), 0), symbolizer)) do
      costs[#costs + 1] = is_within(cost) and cost or nil
    end
  end
  return costs
end

---Sorts costs into the functions of the binaries, the costliest first. Where there is no code, the
---profile's functions stand in for them.
---@param costs profkit.InstructionCost[]
---@return profkit.Rows # of lists of costs, each with its `code` and its sum in `self`
local function by_function(costs)
  local groups, group_of = {}, {}
  for _, cost in ipairs(costs) do
    local key = cost.address.code or assert(cost.fn)
    if not group_of[key] then
      group_of[key] = { code = cost.address.code, self = 0 }
      table.insert(groups, group_of[key])
    end
    table.insert(group_of[key], cost)
    group_of[key].self = group_of[key].self + cost.self
  end
  return pk.rows(groups, { columns = { "self" } }):sort "self"
end

---@param address profkit.Address
---@return integer
function listing.number(address)
  return address.virtual or address.offset or address.relative --[[@as integer]]
end

---All the instructions of some functions, in order. Of a function that one of them was inlined
---into, it has only that copy.
---@param profile profkit.Profile
---@param of profkit.Selector
---@param functions profkit.Rows those that it picks
---@param symbolizer profkit.Symbolizer
---@return profkit.InstructionCost[]
---@return string[] warnings
function listing.of(profile, of, functions, symbolizer)
  local is_within = matcher(functions)
  local costs, warnings = disassembled(costs_of(profile, of, is_within, symbolizer), symbolizer)
  local groups, all, cost_of = by_function(costs), {}, {}
  for _, cost in ipairs(costs) do
    cost_of[cost.address] = cost
  end
  for _, group in ipairs(groups) do
    ---@cast group table
    table.sort(group, function(a, b)
      return math.ult(listing.number(a.address), listing.number(b.address))
    end)
    for i = 1, #(group.code or group) do
      local address = group.code and group.code[i] or group[i].address
      table.insert(all, cost_of[address] or { address = address, self = 0 })
    end
  end
  add_frames(all, symbolizer)
  -- A filter may have renamed a function, and then all the code around its costs is taken for it.
  local is_whole, list = {}, {}
  for _, cost in ipairs(costs) do
    if not is_within(cost) then
      is_whole[cost.address.code or cost] = true
    end
  end
  for _, cost in ipairs(all) do
    if cost.fn or is_whole[cost.address.code] or is_within(cost) then
      table.insert(list, cost)
    end
  end
  return list, warnings
end

return listing
