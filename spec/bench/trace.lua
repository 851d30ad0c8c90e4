--- Loading a trace of 500 MB, which must take less memory than that. Its threads write whole events
--- children first, or B and E, among instants and counters, with `args` that never repeat.

local cjson = require "cjson"
local helper = require "spec.support.helper"
local measure = require "spec.bench.measure"

local SIZE, THREADS, NAMES, DEPTH = 500e6, 8, 4000, 9

local EVENT = '{"pid":7,"tid":%d,"ts":%s,"ph":"%s","cat":"app","name":"Module%d::step"%s},\n'
local ARGS = ',"args":{"request":%d,"url":"/items/%08x"}'

local function microseconds(nanoseconds)
  return ("%d.%03d"):format(nanoseconds // 1000, nanoseconds % 1000)
end

--- Gives the time inside spans, in nanoseconds, and the counts of bytes and events.
local function write_trace(path)
  local file <close> = assert(io.open(path, "wb"))
  local total, size, count, now = 0, 0, 0, 1700000000000000000

  local function write(thread, time, phase, name, more)
    local event = EVENT:format(thread, microseconds(time), phase, name, more)
    size, count = size + #event, count + 1
    assert(file:write(event))
  end

  local function call(thread, name, depth)
    local start, args = now, ARGS:format(count, math.random(0, 0xffffffff))
    if thread % 2 == 0 then
      write(thread, start, "B", name, args)
    end
    for _ = 1, depth < DEPTH and math.random(0, 3) or 0 do
      now = now + math.random(0, 5000)
      call(thread, (name * 7 + math.random(2)) % NAMES, depth + 1)
    end
    now = now + math.random(5000)
    if thread % 2 == 0 then
      write(thread, now, "E", name, "")
    else
      write(thread, start, "X", name, ',"dur":' .. microseconds(now - start) .. args)
    end
  end

  math.randomseed(1)
  assert(file:write '{"traceEvents":[\n')
  while size < SIZE do
    local thread, start = math.random(THREADS), now
    call(thread, math.random(40), 1)
    total = total + (now - start)
    write(thread, now, thread % 2 == 0 and "i" or "C", 0, ARGS:format(count, 0))
  end
  assert(file:write '{"pid":7,"ph":"M","name":"process_name","args":{"name":"server"}}]}\n')
  return total, size, count
end

local dir <close> = helper.directory()
local path = dir:file "big.json"
local total, size, count = write_trace(path)
local ratio, seconds, peak, output =
  measure.against(helper.command("top", path, "--as", "json"), "md5sum " .. helper.quote(path), 1)
local found = cjson.decode(output).total
assert(found == total, ("the total is %s, not %s"):format(found, total))
measure.print({
  { events = count, ["file MB"] = size // 1e6, seconds = seconds, ratio = ratio, MB = peak },
}, { "events", "file MB", "seconds", "ratio", "MB" })
assert(peak * 1e6 < size, "loading took more memory than the file's size")
