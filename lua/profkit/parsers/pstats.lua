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

---@param figures any
---@return boolean
local function has_four_numbers(figures)
  return type(figures) == "table"
    and math.type(figures[1]) == "integer"
    and math.type(figures[2]) == "integer"
    and type(figures[3]) == "number"
    and type(figures[4]) == "number"
end

function pstats.parse(input)
  if input:peek(2):find(PICKLE) then
    return nil,
      "this is a Python pickle, as from line_profiler, and not a dump from cProfile or profile"
  end
  local data = input:read()
  local builder <close> =
    pk.builder { metrics = { { name = "time", unit = "s" } }, shape = "graph" }
  local offset, handles, fn, detail = 0, {}, {}, {}
  -- References let a small file name one large dict of callers again and again.
  local calls_left = #data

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

  local entries = marshal(data, function(message, byte)
    input:fail(message, byte)
  end)
  for key, entry, at in entries do
    offset = at
    expect(
      has_four_numbers(entry) and type(entry[5]) == "table",
      "(calls, calls, time, time, callers)"
    )
    local callee, callers = handle(key), entry[5]
    detail.primitive_calls, detail.calls, detail.self, detail.total =
      entry[1], entry[2], nil, entry[4]
    builder:cost(callee, entry[3], detail)
    calls_left = calls_left - #callers
    expect(
      calls_left >= 0,
      "no more callers than the file has bytes: that is the limit on references"
    )
    for i = 1, #callers, 2 do
      local call = callers[i + 1]
      if math.type(call) == "integer" then
        detail.calls, detail.primitive_calls, detail.self, detail.total = call, nil, nil, nil
      else
        expect(has_four_numbers(call), "a caller's count, or its (calls, calls, time, time)")
        detail.calls, detail.primitive_calls, detail.self, detail.total =
          call[1], call[2], call[3], call[4]
      end
      builder:call(handle(callers[i]), callee, detail)
    end
  end
  return builder:finish()
end

return pstats
