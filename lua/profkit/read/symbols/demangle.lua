--- Demangles the names of C++ and Rust functions, all in one run of c++filt.

local core = require "profkit.core"
local system = require "profkit.base.system"
local util = require "profkit.base.util"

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

---@param profile profkit.Profile
---@return profkit.Profile
return function(profile)
  local names, symbols = {}, {}
  for _, name in ipairs(core.mangled_names(profile._data.store)) do
    local parts = parts_of(name)
    if parts then
      names[#names + 1], symbols[#symbols + 1] = name, parts.symbol
    end
  end
  if #names == 0 then
    return profile
  end
  local input = table.concat(symbols, "\n") .. "\n"
  local command = COMMAND:format(LEAST_SECONDS + #input // BYTES_PER_SECOND)
  local output, problem = system.run({ "/bin/sh", "-c", command }, input)
  if not output then
    return profile:with_warning(
      ("C++ and Rust names stay mangled, as c++filt from binutils is missing or gave up (%s)"):format(
        problem
      )
    )
  end
  local demangled, next_line = {}, output:gmatch "[^\n]+"
  for _, name in ipairs(names) do
    local parts, plain = assert(parts_of(name)), next_line()
    if plain and plain ~= parts.symbol then
      demangled[name] = parts.before .. plain .. parts.after
    end
  end
  if not next(demangled) then
    return profile
  end
  return profile:rewrite {
    rename = function(fn)
      return demangled[fn.name] and util.merged(fn, { name = demangled[fn.name] })
    end,
  }
end
