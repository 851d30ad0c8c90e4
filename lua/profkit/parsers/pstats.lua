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

---The builder checks that they are numbers.
---@param figures any
---@return boolean
local function has_four(figures)
  return type(figures) == "table"
    and figures[1]
    and figures[2]
    and type(figures[3]) == "number"
    and type(figures[4]) == "number"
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
    if not handles[key] then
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
    end
    return handles[key]
  end

  for key, entry, at in marshal(input) do
    offset = at
    expect(has_four(entry) and type(entry[5]) == "table", "(calls, calls, time, time, callers)")
    local callee, callers = handle(key), entry[5]
    detail.primitive_calls, detail.calls, detail.self, detail.total =
      entry[1], entry[2], nil, entry[4]
    builder:cost(callee, entry[3], detail)
    call_count = call_count + #callers // 2
    expect(
      call_count <= select(2, input:position()),
      "no more callers than bytes: that is the limit on references"
    )
    for i = 1, #callers, 2 do
      local call = callers[i + 1]
      if has_four(call) then
        detail.calls, detail.primitive_calls, detail.self, detail.total =
          call[1], call[2], call[3], call[4]
      else
        expect(math.type(call) == "integer", "a caller's count, or its (calls, calls, time, time)")
        detail.calls, detail.primitive_calls, detail.self, detail.total = call, nil, nil, nil
      end
      builder:call(handles[callers[i]] or handle(callers[i]), callee, detail)
    end
  end
  return builder:finish()
end

return pstats
