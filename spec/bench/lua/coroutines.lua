-- Switch-dense workload: ping-pong, a generator pipeline, a recursive
-- generator and many short-lived coroutines.
local create, resume, wrap, yield =
  coroutine.create, coroutine.resume, coroutine.wrap, coroutine.yield

local function pingpong(rounds)
  local function player(ball)
    while true do
      ball = yield(ball + 1)
    end
  end
  local ping, pong, ball = create(player), create(player), 0
  for _ = 1, rounds do
    local _, hit = resume(ping, ball)
    _, ball = resume(pong, hit)
  end
  return ball
end

local function range(n)
  return wrap(function()
    for i = 1, n do
      yield(i)
    end
  end)
end

local function filter(source, keep)
  return wrap(function()
    for v in source do
      if keep(v) then
        yield(v)
      end
    end
  end)
end

local function map(source, f)
  return wrap(function()
    for v in source do
      yield(f(v))
    end
  end)
end

local function pipeline(n)
  local odd = filter(range(n), function(v)
    return v % 2 == 1
  end)
  local sum = 0
  for v in
    map(odd, function(v)
      return v * 3
    end)
  do
    sum = sum + v
  end
  return sum
end

local function descend(depth)
  if depth == 0 then
    yield(1)
  else
    descend(depth - 1)
    descend(depth - 1)
  end
end

local function leaves(depth)
  local count = 0
  for v in
    wrap(function()
      descend(depth)
    end)
  do
    count = count + v
  end
  return count
end

local function task(v)
  return yield(v + 1) + 1
end

local function shortlived(n)
  local sum = 0
  for i = 1, n do
    local co = create(task)
    local _, a = resume(co, i)
    local _, b = resume(co, a)
    sum = sum + b - i
  end
  return sum
end

local a, b, c, d = pingpong(600000), pipeline(600000), leaves(19), shortlived(80000)
assert(a == 1200000 and b == 270000000000 and c == 524288 and d == 160000)
print("coroutines", a, b, c, d)
