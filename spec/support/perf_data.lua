--- Writes perf.data for specs, in the form that goes through a pipe.

local perf = {}

local IP, TID, TIME, READ, CALLCHAIN, CPU, PERIOD, IDENTIFIER = 1, 2, 4, 16, 32, 128, 256, 1 << 16
local SAMPLE_TYPE = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
local GROUP_WITH_IDS, FREQUENCY, SAMPLE_ID_ALL = 12, 1 << 10, 1 << 18
perf.KERNEL, perf.USER = -128, -512

function perf.record(type, misc, body)
  body = body .. ("\0"):rep(-#body % 8)
  return ("<I4I2I2"):pack(type, misc, 8 + #body) .. body
end

--- One of the kernel's, which ends with its thread, time, processor and event.
local function timed(type, misc, time, body, tid)
  return perf.record(
    type,
    misc,
    body .. ("\0"):rep(-#body % 8) .. ("<i4i4i8i8i8"):pack(tid and 1 or 0, tid or 0, time, 0, 1)
  )
end

--- A software event: 0 is cpu-clock, and 2 page-faults. With a `frequency`, samples have no cost.
function perf.event(id, config, options)
  options = options or {}
  local type = SAMPLE_TYPE | (options.group and READ or 0) | (options.sample_type or 0)
  type = options.frequency and type & ~PERIOD or type
  local flags = SAMPLE_ID_ALL
    | (options.frequency and FREQUENCY or 0)
    | (options.switches and 1 << 26 or 0)
  local start = ("<I4I4i8i8i8i8i8"):pack(
    options.type or 1,
    112,
    config,
    options.frequency or 1,
    type,
    GROUP_WITH_IDS,
    flags
  )
  local rest = ("<c24i8i8c20I2I2i8"):pack(
    "",
    options.branch_type or 0,
    options.registers or 0,
    "",
    options.max_stack or 0,
    0,
    id
  )
  local name = options.name and perf.record(78, 0, ("<i8i8z"):pack(2, id, options.name))
  return perf.record(64, 0, start .. rest) .. (name or "")
end

function perf.feature(number, text)
  return perf.record(80, 0, ("<i8s4"):pack(number, text .. "\0"))
end

function perf.map(time, pid, start, size, offset, path, build_id)
  local id = (build_id or ""):gsub("%x%x", function(digits)
    return string.char(tonumber(digits, 16))
  end)
  local body = ("<i4i4i8i8i8I4c20I4I4z"):pack(pid, pid, start, size, offset, #id, id, 5, 2, path)
  return timed(10, (pid == -1 and 1 or 2) | (build_id and 1 << 14 or 0), time, body)
end

function perf.name(time, pid, tid, name, is_exec)
  return timed(3, is_exec and 1 << 13 or 0, time, ("<i4i4z"):pack(pid, tid, name), tid)
end

function perf.fork(time, pid, tid, parent)
  return timed(7, 0, time, ("<i4i4i4i4i8"):pack(pid, parent, tid, parent, time))
end

function perf.exit(time, pid, tid)
  return timed(4, 0, time, ("<i4i4i4i4i8"):pack(pid, 0, tid, 0, time))
end

--- Of a thread of process 1. `how` is "in", "out" or "preempted".
function perf.switch(time, tid, how, is_cpu_wide)
  local misc = ({ ["in"] = 0, out = 1 << 13, preempted = 3 << 13 })[how]
  return timed(is_cpu_wide and 15 or 14, misc, time, is_cpu_wide and ("\0"):rep(8) or "", tid)
end

function perf.command_line(words)
  return perf.record(80, 0, ("<i8I4" .. ("s4"):rep(#words)):pack(11, #words, table.unpack(words)))
end

function perf.tracing_data(text)
  return perf.record(66, 0, ("<I4"):pack(#text)) .. text
end

function perf.lost(count)
  return timed(2, 0, 1, ("<i8i8"):pack(1, count))
end

--- Its list is the chain, leaf first. `counters` is a value and an id for each event of a group.
function perf.sample(s)
  local pid, counters = s.pid or 1, ""
  local chain = { s[1] and (s[1] < -4096 and perf.KERNEL or perf.USER) }
  table.move(s, 1, #s, 2, chain)
  if s.counters then
    counters = ("<i8"):rep(1 + #s.counters):pack(#s.counters // 2, table.unpack(s.counters))
  end
  local ip = s.ip or s[1]
  local fields = ("<i8i8i4i4i8i8"):pack(s.id or 1, ip, pid, s.tid or pid, s.time, s.cpu or 0)
    .. (s.cost and ("<i8"):pack(s.cost) or "")
  local addresses = ("<i8"):rep(1 + #chain):pack(#chain, table.unpack(chain))
  return perf.record(9, ip < 0 and 1 or 2, fields .. counters .. addresses .. (s.tail or ""))
end

perf.ROUND = perf.record(68, 0, "")

function perf.pipe(records)
  return "PERFILE2" .. ("<i8"):pack(16) .. table.concat(records)
end

return perf
