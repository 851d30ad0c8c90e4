--- Makes a profile of the records that the readers find, and gives meaning to their frames.

local pk = require "profkit"

---Where kernel stacks start: on Linux for x86 and Arm, then on DTrace's systems.
-- stylua: ignore
local KERNEL_ROOTS = {
  "^entry_SYS", "^entry_INT80", "^asm_", "^ret_from_", "^secondary_startup", "^common_startup",
  "^system_call", "^page_fault", "_interrupt%f[^%w_]", "^el[01][th]?_", "^0?x?ffff%x%x%x%x%x%x%x%x%x",
  "^unix`", "^genunix`", "^kernel[%w.]*`", "^mach_kernel`", "^vmlinux`",
}
---Linux gives BPF no more frames of a stack than this.
local MAX_FRAMES = 127
local NO_MODULE = { ["[unknown]"] = true, unknown = true, inlined = true }

---@class profkit.stacks.Records
---@field metric profkit.Metric that of records that name none
---@field private input profkit.Input
---@field private builder profkit.Builder
---@field private frames table<string, integer> by line
---@field private skipped { count: integer, first: string? }
local Records = {}
Records.__index = Records

---A frame's text without its indent, or the number and address that some tools put first.
---@param line string
---@return string
local function symbol_of(line)
  local text = line:match "^%s*(.*%S)"
  text = text:match "^#%d+ +(.+)" or text
  local address, rest = text:match "^(0?x?%x%x%x%x+) +(.+)"
  return address and address:find "%d" and rest or text
end

---Reads ``module`name+0x1f``, `name+31 (module)`, `name+0x1f [module]` or `name+31@file:line`.
---@param builder profkit.Builder
---@param text string
---@return integer
local function frame_of(builder, text)
  local placed, file, line = text:match "^(.+)@([^@]+):(%d%d?%d?%d?%d?%d?%d?%d?)$"
  text = (placed or text):gsub("^%[inlined%] ", "")
  local module, name = text:match "^([^`]+)`(.+)"
  if not name then
    name, module = text:match "^(.+) %[([^%s%]]+)%]$"
  end
  if not name then -- parentheses also end a name, so these must hold a path or follow an offset
    name, module = text:match "^(.+) %(([/[].*)%)$"
  end
  if not name then
    name, module = text:match "^(.+%+0?x?%x+) %((.+)%)$"
  end
  name = name or text
  name = name:match "^(.+)%+0x%x+$" or name:match "^(.+)%+%d+$" or name
  if NO_MODULE[module] then
    module = nil
  end
  return builder:at(builder:fn { name = name, module = module, file = file }, tonumber(line))
end

---@param stack string[]
---@return boolean
local function is_kernel(stack)
  local root = symbol_of(stack[#stack])
  for _, pattern in ipairs(KERNEL_ROOTS) do
    if root:find(pattern) then
      return true
    end
  end
  return false
end

---Adds a record. Its stacks are lists of lines, leaf first, and none is empty. They are in the
---script's order, which is taken to have the kernel's first unless the frames show otherwise.
---@param stacks string[][]
---@param value string
---@param labels table<string, string>?
---@param metric profkit.Metric?
function Records:add(stacks, value, labels, metric)
  if #stacks == 2 and not is_kernel(stacks[1]) and is_kernel(stacks[2]) then
    stacks = { stacks[2], stacks[1] }
  end
  local builder, known, frames = self.builder, self.frames, {}
  if stacks[1] and #stacks[#stacks] == MAX_FRAMES then
    frames[1] = "[truncated]"
  end
  for s = #stacks, 1, -1 do
    local stack = stacks[s]
    for i = #stack, 1, -1 do
      local line = stack[i]
      known[line] = known[line] or frame_of(builder, symbol_of(line))
      frames[#frames + 1] = known[line]
    end
  end
  local cost = { [builder:metric(metric or self.metric)] = tonumber(value) }
  builder:stack(frames, cost, { labels = labels })
end

---Notes a line that is no part of a record, such as a message of the tool's.
---@param line string
function Records:skip(line)
  local skipped = self.skipped
  skipped.count = skipped.count + 1
  skipped.first = skipped.first or self.input:locate("skipped " .. pk.text.quote(line))
end

function Records:warn_of_cut()
  local message = "the file is cut off; the largest values come last, so they are what is missing"
  self.builder:cut(self.input:locate(message))
end

---@return profkit.Profile? profile
---@return string? message
function Records:finish()
  if not next(self.frames) then
    return nil,
      "there is no whole stack with a count or a sum; record with bpftrace's @[kstack, ustack] = count() "
        .. "or DTrace's @[stack(), ustack()] = count()"
  elseif self.skipped.first then
    local count = pk.text.plural(self.skipped.count, "line")
    self.builder:warn(("%s; %s in all had no stack with a value"):format(self.skipped.first, count))
  end
  return self.builder:finish()
end

---@param input profkit.Input
---@param builder profkit.Builder
---@return profkit.stacks.Records
return function(input, builder)
  return setmetatable({
    metric = { name = "samples", kind = "sampled", period = 1 },
    input = input,
    builder = builder,
    frames = {},
    skipped = { count = 0 },
  }, Records)
end
