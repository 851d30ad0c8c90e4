-- Call-dense workload: almost nothing but Lua-to-Lua calls and returns.
-- fib is called exactly 18,454,929 times.
local function fib(n)
  if n < 2 then
    return n
  end
  return fib(n - 1) + fib(n - 2)
end

local result = fib(34)
assert(result == 5702887)
print("fib", result)
