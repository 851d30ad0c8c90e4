--- Demangles the names of C++ and Rust functions, all in one run of c++filt.

local system = require "profkit.base.system"

---A short name can stand for an exponentially long one, so c++filt's time is limited. Without
---`--no-verbose`, Rust's names would keep hashes that differ from build to build.
local COMMAND = "ulimit -c 0; ulimit -t %d; exec c++filt --no-verbose --no-strip-underscore"
local LEAST_SECONDS, BYTES_PER_SECOND = 2, 1 << 20

---Finds the symbol in a name such as "lib`_Z1fv", "_Z1fv@plt" or "_Z1fv_[k]". Rust's own scheme
---starts with _R, and has a crate's name; its older one is a form of C++'s.
---@param name string
---@return { before: string, symbol: string, after: string }?
local function parts_of(name)
  local before = name:match "^[^`]*`" or ""
  local symbol, after = name:match("^_?(_[ZR][%w_.$]+)(.*)", #before + 1)
  if not symbol or (symbol:find "^_R" and not (symbol:find "^_R[CIMNXY]" and symbol:find "%d")) then
    return nil
  elseif symbol:find "_$" and after:find "^%[%w%]$" then
    symbol, after = symbol:sub(1, -2), "_" .. after
  end
  return { before = before, symbol = symbol, after = after }
end

---@param given string[]
---@return table<string, string>? # by name, for those that were mangled
---@return string? problem
return function(given)
  local names, symbols, is_seen, demangled = {}, {}, {}, {}
  for _, name in ipairs(given) do
    local parts = not is_seen[name] and parts_of(name)
    if parts then
      names[#names + 1], symbols[#symbols + 1] = name, parts.symbol
    end
    is_seen[name] = true
  end
  if #names == 0 then
    return demangled
  end
  local input = table.concat(symbols, "\n") .. "\n"
  local command = COMMAND:format(LEAST_SECONDS + #input // BYTES_PER_SECOND)
  local output, problem = system.run({ "/bin/sh", "-c", command }, input)
  if not output then
    return nil, problem
  end
  local next_line = output:gmatch "[^\n]+"
  for _, name in ipairs(names) do
    local parts, plain = assert(parts_of(name)), next_line()
    if plain and plain ~= parts.symbol then
      demangled[name] = parts.before .. plain .. parts.after
    end
  end
  return demangled
end
