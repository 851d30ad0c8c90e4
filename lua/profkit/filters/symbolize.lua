--- Names the functions that are only an address, from the binaries that they are in.

local pk = require "profkit"

local AMBIGUOUS = "some addresses stay unnamed, as they mean different things in the profiles that"
  .. " were merged; symbolize each of those first"

---@type profkit.Filter
return {
  about = "name addresses, with their files, lines and inlined calls",
  needs = {},
  options = {
    symbols = {
      argument = "DIR",
      about = "for perf.data and --symbolize: a directory of binaries and debug files, or a sysroot",
    },
    no_debug_info = {
      about = "for perf.data and --symbolize: use only symbol tables, which is quicker",
    },
  },
  apply = function(profile, _, options)
    local symbolizer <close> = pk.symbolizer(options)
    local has_addresses, has_ambiguous = false, false
    local named = profile:rewrite {
      expand = function(fn)
        local address = profile:address_of(fn)
        has_addresses = has_addresses or address ~= nil
        has_ambiguous = has_ambiguous or address == false
        return address and symbolizer:frames(address) or nil
      end,
    }
    if not has_addresses then
      return profile:with_warning "symbolize: no function is an address in a known file"
    end
    named = symbolizer:finish(named)
    return has_ambiguous and named:with_warning(AMBIGUOUS) or named
  end,
}
