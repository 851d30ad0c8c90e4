--- What busted uses of luasystem, which is not built for the tests on Lua 5.5.
local core = require "profkit.core"

return {
  gettime = os.time,
  monotime = function()
    return core.nanoseconds(false) / 1e9
  end,
}
