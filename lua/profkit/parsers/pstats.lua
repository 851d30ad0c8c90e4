--- What Python's cProfile and profile modules dump: a marshalled dict of
---
---     (file, line, name) -> (primitive calls, calls, self, cumulative, callers)
---
--- in seconds. A caller maps to (calls, primitive calls, self, cumulative), or to a bare count.

local module = ...
local core = require "profkit.core"

local type = type

local HAS_HANDLE = true -- marks a key that holds its handle: no marshalled value is read as true
local UNKNOWN_COUNT = -1 -- from pyinstrument
local BYTES_PER_TICK = 1 << 18
local PICKLE = "^\x80[\2-\5]"

---@type profkit.Parser
local pstats = { about = "what Python's cProfile and profile modules dump" }

function pstats.detect(head)
  return head:find "^[{\xfb][()\xa8\xa9][\1\3]" or head:find "^[{\xfb]0$" or head:find(PICKLE)
end

function pstats.parse(input)
  if input:peek(2):find(PICKLE) then
    return nil,
      "this is a Python pickle, as from line_profiler, and not a dump from cProfile or profile"
  end
  local builder <close> =
    input:builder { metrics = { { name = "time", unit = "s" } }, shape = "graph" }
  local offset, fn, detail = 0, {}, {}
  -- References let a small file name one large dict of callers again and again.
  local call_count = 0

  local function expect(condition, what)
    if not condition then
      input:fail("expected " .. what, offset)
    end
  end

  ---Most keys are references to one that was seen before, so each is overwritten with its handle.
  local function handle(key)
    key = type(key) == "table" and key or {}
    if key[1] == HAS_HANDLE then
      return key[2]
    end
    local file, line, name = key[1], key[2], key[3]
    local is_key = type(file) == "string" and math.type(line) == "integer"
    expect(is_key and type(name) == "string", "(file, line, name)")
    fn.file, fn.line, fn.name = file ~= "~" and file or nil, line > 0 and line or nil, name
    key[1], key[2] = HAS_HANDLE, builder:fn(fn)
    return key[2]
  end

  local function add_callers(callee, callers)
    for i = 1, #callers, 2 do
      local key, figures = callers[i], callers[i + 1]
      local calls, primitive_calls, self, total = figures, nil, nil, nil
      if type(figures) == "table" and figures[5] == nil then
        calls, primitive_calls, self, total = figures[1], figures[2], figures[3], figures[4]
      end
      if not (calls and primitive_calls and type(self) == "number" and type(total) == "number") then
        local is_count = math.type(figures) == "integer"
        expect(is_count, "a caller's count, or its (calls, calls, time, time)")
      end
      if calls == UNKNOWN_COUNT then
        calls, primitive_calls = nil, nil
      end
      detail.calls, detail.primitive_calls, detail.self, detail.total =
        calls, primitive_calls, self, total
      builder:call(handle(key), callee, detail)
    end
  end

  local function add_function(callee, entry)
    expect(
      type(entry) == "table"
        and entry[1]
        and entry[2]
        and type(entry[3]) == "number"
        and type(entry[4]) == "number"
        and type(entry[5]) == "table",
      "(calls, calls, time, time, callers)"
    )
    expect(call_count <= offset, "no more callers than bytes: that is the limit on references")
    call_count = call_count + #entry[5] // 2
    detail.primitive_calls, detail.calls, detail.self, detail.total =
      entry[1], entry[2], nil, entry[4]
    if detail.calls == UNKNOWN_COUNT then
      detail.calls, detail.primitive_calls = nil, nil
    end
    builder:cost(callee, entry[3], detail)
    add_callers(callee, entry[5])
  end

  if not input:peek(1):find "[{\xfb]" then
    input:fail "expected a marshalled dict"
  end
  local dict, is_sampled, next_tick = core.marshal(input.stream), false, BYTES_PER_TICK
  for key, at in dict.key, dict do
    offset = at
    if at > next_tick then
      next_tick = at + BYTES_PER_TICK
      input:tick()
      input:check_memory() -- values that may be referred to are kept
    end
    if type(key) == "table" and key[2] == nil and key[1] == "__sampled__" then
      is_sampled = true
      dict:value()
    else
      add_function(handle(key), (dict:value()))
    end
  end
  if input:peek(1) ~= "" then
    input:fail "expected the end of the file"
  end
  local profile, problem = builder:finish()
  if profile and is_sampled then
    return require(module .. ".sampled")(profile)
  end
  return profile, problem
end

return pstats
