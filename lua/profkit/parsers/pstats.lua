--- What Python's cProfile and profile modules dump: a marshalled dict of
---
---     (file, line, name) -> (primitive calls, calls, self, cumulative, callers)
---
--- in seconds. A caller maps to (calls, primitive calls, self, cumulative), or to a bare count.

local marshal = require "profkit.parsers.pstats.marshal"
local pk = require "profkit"

local PICKLE = "^\x80[\2-\5]"

---@type profkit.Parser
local pstats = { about = "what Python's cProfile and profile modules dump" }

function pstats.detect(head)
  return head:find "^[{\xfb][()\xa8\xa9]" or head:find "^[{\xfb]0$" or head:find(PICKLE)
end

function pstats.parse(input)
  if input:peek(2):find(PICKLE) then
    return nil,
      "this is a Python pickle, as from line_profiler, and not a dump from cProfile or profile"
  end
  local builder <close> =
    pk.builder { metrics = { { name = "time", unit = "s" } }, shape = "graph" }
  local offset, handles, fn, detail = 0, {}, {}, {}
  -- References let a small file name one large dict of callers again and again.
  local call_count = 0

  local function expect(condition, what)
    if not condition then
      input:fail("expected " .. what, offset)
    end
  end

  local function handle(key)
    expect(
      type(key) == "table"
        and type(key[1]) == "string"
        and math.type(key[2]) == "integer"
        and type(key[3]) == "string",
      "(file, line, name)"
    )
    fn.file, fn.line, fn.name =
      key[1] ~= "~" and key[1] or nil, key[2] > 0 and key[2] or nil, key[3]
    handles[key] = builder:fn(fn)
    return handles[key]
  end

  local function add_callers(callee, callers)
    for _, key, calls, primitive_calls, self, total, extra in callers do
      call_count = call_count + 1
      local is_bare = math.type(calls) == "integer" and primitive_calls == nil
      if extra or not (is_bare or calls and primitive_calls and self and total) then
        expect(false, "a caller's count, or its (calls, calls, time, time)")
      end
      detail.calls, detail.primitive_calls, detail.self, detail.total =
        calls, primitive_calls, self, total
      builder:call(handles[key] or handle(key), callee, detail)
    end
  end

  local top, entries, finish = marshal(input)
  for at, key, primitive_calls, calls, self, total, callers in top do
    offset = at
    expect(
      primitive_calls and calls and type(self) == "number" and total and callers,
      "(calls, calls, time, time, callers)"
    )
    expect(call_count <= at, "no more callers than bytes: that is the limit on references")
    local callee = handles[key] or handle(key)
    detail.calls, detail.primitive_calls, detail.self, detail.total =
      calls, primitive_calls, nil, total
    builder:cost(callee, self, detail)
    add_callers(callee, entries(callers))
  end
  finish()
  return builder:finish()
end

return pstats
