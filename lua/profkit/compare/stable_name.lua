--- A function's name without what differs between builds and runs of the same code.

local lpeg = require "lpeg"
local names = require "profkit.base.names"

local MAX_LENGTH = 1000 -- a longer name is left as it is, because not all the patterns are linear
local RUST_HASH = "^::h" .. ("%x"):rep(16)

---Addresses and serial numbers, which differ from run to run, each with what is left of it.
local SERIALS = {
  { "%$%$Lambda[%$./_]?[%x$./_x]*%f[^%w]", "$$Lambda" }, -- the JVM's `A$$Lambda$14/0x0008c0.run`
  { "(LambdaForm%$%u+)[/.]0?x?%x+%f[^%w]", "%1" },
  { "(%$Proxy)%d+", "%1" },
  { "(Generated%a+Accessor)%d+", "%1" },
  { "(CGLIB%$%$)%x+", "%1" },
  { "( at 0x)%x+", "%1" }, -- Python's `<function f at 0x7f3a>`
  { "^@0x%x+(%x%x%x)$", "@0x%1" }, -- LuaJIT's C functions; their place in a page stays
  { "^(thread) %(%w+%)", "%1" }, -- py-spy's roots
  { "^(process) %d+", "%1" },
}

---What a compiler adds to the name of a function's copies and parts, as in `f.isra.0.cold`, or in
---`f() [clone .lto_priv.0]` once that is demangled. Which of them it makes varies between builds.
local without_clone_suffixes
do
  local P = lpeg.P
  local kind = P "lto_priv"
    + "constprop"
    + "isra"
    + "part"
    + "cold"
    + "localalias"
    + "llvm"
    + "__uniq"
    + "specialized"
  local suffix = "." * kind * ("." * lpeg.R "09" ^ 1) ^ 1 + "." * (P "cold" + "localalias")
  local suffixes = (suffix + " [clone " * suffix ^ 1 * "]" + " (" * suffix ^ 1 * ")") ^ 1 * -1
  without_clone_suffixes = lpeg.C((1 - suffixes) ^ 1)
end

---Counters that number the closures of a function, and shift when one is added.
local COUNTERS = {
  "^(.*lambda%$[%w_]+%$)(%d+)(.*)", -- Java
  "^(.*%.func)(%d+)([.%d]*)$", -- Go
  "^(.*{closure#)(%d+)(}.*)", -- Rust
  "^(.*{lambda%b()#)(%d+)(}.*)", -- GCC
  "^(.*%$_)(%d+)(.*)", -- Clang
}

---What every name that those patterns match has. It is far quicker to look for.
local HINT
do
  local P, S = lpeg.P, lpeg.S
  local inner = S "$#@"
    + ".func"
    + "." * lpeg.R("az", "__") ^ 1 * ("." * lpeg.R "09" + "]")
    + ".cold"
    + ".localalias"
    + " at 0x"
    + "Accessor"
  local special = S "$#@. A"
  HINT = P "thread " + "process " + ((1 - special) ^ 1 + (special - inner)) ^ 0 * inner
end

---@param full string
---@return string name
---@return profkit.Place? place the position that was in it
---@return integer? counter
return function(full)
  local place = names.place(full)
  local name = place and place.name or full
  if name:find(RUST_HASH, -19) then
    name = name:sub(1, -20)
  end
  if #name > MAX_LENGTH or not HINT:match(name) then
    return name, place
  end
  name = without_clone_suffixes:match(name) or name
  for _, serial in ipairs(SERIALS) do
    name = name:gsub(serial[1], serial[2])
  end
  for _, pattern in ipairs(COUNTERS) do
    local before, counter, after = name:match(pattern)
    if before and #counter <= 6 then
      return before .. after, place, math.tointeger(counter + 1)
    end
  end
  return name, place
end
