--- The agent in a real nginx, whose handlers measure their own CPU time. `make test-openresty` runs this.

local helper = require "spec.support.helper"
local pk = require "profkit"

local ROOT = os.getenv "TOOLS" .. "/openresty/usr"

local APP = [[
local agent, ffi = require "profkit_agent", require "ffi"
ffi.cdef "int clock_gettime(int, long *);"
local function cpu()
  local time = ffi.new "long[2]"
  ffi.C.clock_gettime(3, time)
  return tonumber(time[0]) + tonumber(time[1]) * 1e-9
end
local app, spent, text, started = {}, { cart = 0, search = 0 }, ("x"):rep(400000), cpu()
local function spin()
  local before, sum = cpu(), 0
  for i = 1, 60000 do sum = (sum + i) % 1009 end
  spent.cart = spent.cart + cpu() - before
  return sum
end
app.cart = agent.entry(function()
  agent.label { route = "/cart" }
  spin()
  ngx.sleep(0.001)
  ngx.say(spin())
  return ngx.exit(200)
end)
app.search = agent.entry(function()
  agent.label { route = "/search" }
  local socket = ngx.socket.tcp()
  assert(socket:connect("unix:" .. ngx.config.prefix() .. "socket"))
  assert(socket:send "GET /small HTTP/1.0\r\n\r\n")
  assert(socket:receiveuntil "\r\n\r\n"())
  local before = cpu()
  local sum = ngx.md5(text)
  spent.search = spent.search + cpu() - before
  ngx.say(sum)
end)
function app.truth()
  local all = (cpu() - started) / 100
  ngx.say(spent.cart / all, " ", spent.search / all)
end
return app
]]

local CONFIGURATION = [[
load_module ROOT/lib/nginx/modules/ndk_http_module.so;
load_module ROOT/lib/nginx/modules/ngx_http_lua_module.so;
master_process off; pid pid; error_log log;
events {}
http {
  access_log off;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  lua_package_path "HERE/?.lua;ROOT/share/lua/5.1/?.lua";
  init_worker_by_lua_block { require("profkit_agent").start { output = "HERE/out" } require "app" }
  server {
    listen unix:HERE/socket; root HERE; gzip on; gzip_types *; gzip_comp_level 6;
    location /small { return 200 "small"; }
    location /cart { content_by_lua_block { require("app").cart() } }
    location /search { content_by_lua_block { require("app").search() } }
    location /truth { content_by_lua_block { require("app").truth() } }
  }
}
]]

describe("the agent in nginx", function()
  it("reads the split between the host and two routes, and times every request", function()
    local dir <close> = helper.directory()
    dir:file("profkit_agent.lua", (helper.profkit "agent"))
    dir:file("app.lua", APP)
    dir:file("nginx.conf", (CONFIGURATION:gsub("%u%u%u%u", { ROOT = ROOT, HERE = dir.path })))
    local output, said = helper.shell(([[
      cd HERE && seq 8000 >page || exit
      LD_LIBRARY_PATH=$(echo ROOT/lib/*-linux-*) ROOT/sbin/nginx -p HERE/ -e log -c nginx.conf >&2 || exit
      get() { curl -sS --compressed --unix-socket socket "$@"; }
      for round in $(seq 1000); do
        for path in cart page search cart page search; do echo "url = http://localhost/$path"; done
      done | get --config - >/dev/null
      get http://localhost/truth
      kill "$(cat pid)"
    ]]):gsub("%u%u%u%u", { ROOT = ROOT, HERE = dir.path }))
    local cart, search = output:match "^(%S+) (%S+)"
    assert(tonumber(cart), said .. output)
    local p = assert(pk.load(dir:file "out"))
    local routes = helper.by_name(p:rows("labels", { by = "route" }), "self")
    assert.near(tonumber(cart), 100 * routes["/cart"] / p.total, 8)
    assert.near(tonumber(search), 100 * routes["/search"] / p.total, 8)
    assert.near(100 - cart - search, 100 * p:functions():where("=(host)")[1].self / p.total, 8)
    local counts = helper.by_name(p:rows("latency", { by = "route" }), "count")
    assert.same({ ["/cart"] = 2000, ["/search"] = 2000 }, counts)
  end)
end)
