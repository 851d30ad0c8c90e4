--- What an event's attributes say: `struct perf_event_attr` in perf_event_open(2).

local FIRST_SIZE, KNOWN_SIZE = 64, 112
local TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT, TYPE_CACHE = 0, 1, 2, 3
local INHERIT, EXCLUDE_USER, EXCLUDE_KERNEL = 1 << 1, 1 << 4, 1 << 5
local FREQUENCY, SAMPLE_ID_ALL, CONTEXT_SWITCH = 1 << 10, 1 << 18, 1 << 26
local SAMPLE_TID_AND_TIME = 3 << 1
local SAMPLE_BRANCHES, SAMPLE_USER_STATE = 1 << 11, 3 << 12
local BRANCH_CALL_STACK = 1 << 11

---By type and config, for a recording that was killed before it named its events.
-- stylua: ignore
local NAMES = {
  [TYPE_HARDWARE] = { [0] = "cycles", "instructions", "cache-references", "cache-misses", "branches",
    "branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles" },
  [TYPE_SOFTWARE] = { [0] = "cpu-clock", "task-clock", "page-faults", "context-switches",
    "cpu-migrations", "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy" },
}

---@class profkit.PerfEvent
---@field name string
---@field kind string its name by type and config, whatever the user called it
---@field tracepoint? integer its id
---@field has_switches boolean it records when each thread leaves and enters a core
---@field pmu integer 0, unless it counts on only one kind of core
---@field ids string a word for each
---@field sample_type integer
---@field read_format integer
---@field branch_type integer
---@field user_registers integer
---@field period integer of a sample that does not give its own
---@field max_stack integer
---@field sample_id_all boolean
---@field inherit boolean
---@field is_clock boolean
---@field needs_unwinding boolean
---@field has_lbr_stacks boolean
---@field metric? integer once it has a sample

---@param attributes string
---@param ids string
---@return profkit.PerfEvent
return function(attributes, ids)
  local size = math.max(("<I4"):unpack(attributes, 5), FIRST_SIZE)
  attributes = attributes:sub(1, size) .. ("\0"):rep(KNOWN_SIZE) -- an older perf wrote fewer
  local type, _, config, period, sample_type, read_format, flags = ("<I4I4i8i8i8i8i8"):unpack(
    attributes
  )
  local branch_type, user_registers = ("<i8i8"):unpack(attributes, 73)
  local pmu = (type == TYPE_HARDWARE or type == TYPE_CACHE) and config >> 32 or 0
  config = config - (pmu << 32)
  local is_clock = type == TYPE_SOFTWARE and (config == 0 or config == 1)
  if flags & FREQUENCY ~= 0 then -- only for a clock does the kernel keep to one period
    period = is_clock and period > 0 and 1000000000 // period or 1
  end
  local name = (NAMES[type] or {})[config] or ("type %d, config 0x%x"):format(type, config)
  local modifiers = { [EXCLUDE_KERNEL] = ":u", [EXCLUDE_USER] = ":k" }
  return {
    name = name .. (modifiers[flags & (EXCLUDE_USER | EXCLUDE_KERNEL)] or ""),
    kind = name,
    tracepoint = type == TYPE_TRACEPOINT and config or nil,
    has_switches = flags & CONTEXT_SWITCH ~= 0
      and flags & SAMPLE_ID_ALL ~= 0
      and sample_type & SAMPLE_TID_AND_TIME == SAMPLE_TID_AND_TIME,
    pmu = pmu,
    ids = ids,
    sample_type = sample_type,
    read_format = read_format,
    branch_type = branch_type,
    user_registers = user_registers,
    period = period,
    max_stack = ("<I2"):unpack(attributes, 109),
    sample_id_all = flags & SAMPLE_ID_ALL ~= 0,
    inherit = flags & INHERIT ~= 0,
    is_clock = is_clock,
    needs_unwinding = sample_type & SAMPLE_USER_STATE == SAMPLE_USER_STATE,
    has_lbr_stacks = sample_type & SAMPLE_BRANCHES ~= 0 and branch_type & BRANCH_CALL_STACK ~= 0,
  }
end
