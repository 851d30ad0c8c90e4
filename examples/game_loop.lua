-- lua5.4 examples/game_loop.lua
-- Why are some frames slow? Each frame is labelled with its number, and waiting is left out.
local pk = require "profkit"

local function move(count)
  local x = 0
  for i = 1, count do
    x = (x + i) % 640
  end
end

local function load_level()
  move(2000000)
end

local function update(frame)
  move(20000)
  if frame == 42 then
    load_level()
  end
end

local function wait_for_display() end

local recorder <close> = pk.recorder { clock = "cpu" }
recorder:start()
for frame = 1, 60 do
  recorder:label({ frame = frame }):resume()
  update(frame)
  recorder:pause()
  wait_for_display()
end
local profile = assert(recorder:stop())

-- To keep it all for the command: profile:write "run.profkit"
local slowest = profile:rows("labels", { by = "frame" })[1].name
print("the slowest frame is " .. slowest)
print(profile:where_label({ frame = slowest }):callees "=update")
