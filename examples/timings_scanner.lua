-- timings_parser.lua for large logs: C reads the lines, and Lua reads each distinct frame once.
--     profkit --plugin examples/timings_scanner.lua examples/timings.log

local pk = require "profkit"

pk.parsers.timings = {
  about = "our request timings",
  detect = function(head)
    return head:find "^# request timings"
  end,
  parse = function(input)
    local builder <close> = input:builder { metrics = { { name = "time", unit = "us" } } }
    input:scan_joined(builder, {
      separator = ">",
      comment = "#",
      frame = function(text)
        local name, file = text:match "([^@]*)@?(.*)"
        return builder:fn { name = name, file = file }
      end,
      other = function(line)
        if not line:find "^#" then
          input:reject(line, "a path and a time", builder)
        end
      end,
    })
    return builder:finish()
  end,
}
