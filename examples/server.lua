-- lua5.4 examples/server.lua
-- Which route leaks? Each request is a coroutine with a label, and two snapshots are compared.
local pk = require "profkit"

local recorder <close> = pk.recorder { mode = "alloc", metric = "live_bytes" }
local carts, routes = {}, {}

routes["/"] = function(id)
  return ("<p>"):rep(3000) .. id
end

routes["/cart"] = function(id)
  carts[#carts + 1] = ("item "):rep(100) .. id -- and nothing ever removes it
end

local function handle(route, id)
  recorder:label { route = route }
  coroutine.yield() -- waits for the socket
  routes[route](id)
end

local function serve(first, last)
  for id = first, last do
    local request = coroutine.wrap(handle)
    request(id % 2 == 0 and "/" or "/cart", id)
    request()
  end
end

recorder:start()
serve(1, 1000)
local warm = recorder:profile()
serve(1001, 4000)
local later = assert(recorder:stop())

-- To keep it all for the command: later:write "run.profkit"
print(later:rows("labels", { by = "route" }))
print(assert(pk.diff(warm:hide "module=[C]", later:hide "module=[C]")):rows():limit(3))
