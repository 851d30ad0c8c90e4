-- Realistic workload: dkjson encoding and decoding in its pure Lua mode (no LPeg).
local json = require "dkjson"

local seed = 12345
local function rand(n)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return math.floor(seed / 256) % n + 1
end

local words = { "alpha", "beta", "gamma", "delta", 'say "hi"', "tab\there", "caf\u{e9}", "a/b\\c" }

local function record(id)
  local tags, points = {}, {}
  for i = 1, rand(5) do
    tags[i] = words[rand(#words)]
  end
  for i = 1, rand(4) do
    points[i] = { x = rand(1000) / 8, y = -rand(1000) }
  end
  return {
    id = id,
    name = words[rand(#words)] .. " " .. id,
    active = rand(2) == 1,
    tags = tags,
    points = points,
    owner = { name = words[rand(#words)], age = rand(90) },
  }
end

local document = {}
for id = 1, 300 do
  document[id] = record(id)
end

-- A fixed key order keeps the text independent of the string hash seed.
local keyorder = { "id", "name", "active", "tags", "points", "owner", "age", "x", "y" }

local bytes, ids = 0, 0
for _ = 1, 20 do
  local text = json.encode(document, { keyorder = keyorder })
  local decoded = assert(json.decode(text))
  bytes = bytes + #text
  for i = 1, #decoded do
    ids = ids + decoded[i].id
  end
end
assert(ids == 20 * 45150)
print("json", bytes, ids)
