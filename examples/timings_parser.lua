-- A parser for an in-house log, with lines like `search@web/routes.py>query@db/pool.py 5200`.
--     profkit --plugin examples/timings_parser.lua examples/timings.log

local pk = require "profkit"

pk.parsers.timings = {
  about = "our request timings",
  detect = function(head)
    return head:find "^# request timings"
  end,
  parse = function(input)
    local builder <close> = input:builder { metrics = { { name = "time", unit = "us" } } }
    for line in input:lines() do
      local path, cost = line:match "^([^#].*) (%d+)$"
      if path then
        local frames = {}
        for name, file in path:gmatch "([^>@]+)@?([^>]*)" do
          frames[#frames + 1] = builder:fn { name = name, file = file }
        end
        builder:stack(frames, tonumber(cost))
      elseif line:find "^[^#]" then
        input:reject(line, "a path and a time", builder)
      end
    end
    return builder:finish()
  end,
}
