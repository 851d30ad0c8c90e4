--- Each layer uses only those listed before it, as docs/contributing/architecture.md says.

local helper = require "spec.support.helper"
local lpeg = require "lpeg"

--- Lowest first. The names in one entry may not use each other.
local LUA_LAYERS = {
  { "core", "terminal", "editor" },
  { "base" },
  { "output" },
  { "model" },
  { "read" },
  { "compare", "record" },
  { "help", "registries" },
  { "init" },
  { "parsers", "filters", "reports", "profilers" },
  { "cli" },
  { "auto" },
}
local C_LAYERS = {
  { "core" },
  { "scan" },
  { "symbols" },
  { "record" },
  { "bind", "terminal", "editor" },
  { "formats" },
}

--- The parsers and reports that have a folder in csrc/formats/, and so may use what is private.
local WITH_C = {}
for name in ("callgrind jfr perf perf_data pprof profkit pstats"):gmatch "%S+" do
  WITH_C[name] = true
end

local function ranks(layers)
  local rank = {}
  for i, names in ipairs(layers) do
    for _, name in ipairs(names) do
      rank[name] = i
    end
  end
  return rank
end

local function files(directory, pattern)
  return helper.shell(("find %s -name '%s' | sort"):format(directory, pattern)):gmatch "[^\n]+"
end

--- The modules of profkit that a file names, wherever the `require` stands; one that is put together
--- at run time counts by its start.
local function required(source)
  local names = {}
  for name in source:gsub("%-%-[^\n]*", ""):gmatch 'require[%s(]*"(profkit[%w_.]*)' do
    table.insert(names, name == "profkit" and "init" or name:match "^profkit%.(.*)")
  end
  return names
end

local function lua_modules()
  local modules = {}
  for path in files("lua/profkit", "*.lua") do
    modules[path:match "^lua/profkit/(.*)%.lua":gsub("/", ".")] = required(helper.read(path))
  end
  return modules
end

local function wrong_ways(uses, layers)
  local rank, faults = ranks(layers), {}
  for user, used in pairs(uses) do
    for _, name in ipairs(used) do
      local from, to = user:match "^[%w_]*", name:match "^[%w_]*"
      if from ~= to and not (rank[from] and rank[to] and rank[to] < rank[from]) then
        table.insert(faults, user .. " uses " .. name)
      end
    end
  end
  table.sort(faults)
  return faults
end

--- The private fields and methods that a source names, outside its strings and comments.
local function private_uses(source)
  local P, found = lpeg.P, {}
  local function quoted(mark)
    return mark * (P "\\" * 1 + (1 - P(mark))) ^ 0 * mark
  end
  local skipped = quoted '"' + quoted "'" + "[[" * (1 - P "]]") ^ 0 + "--" * (1 - P "\n") ^ 0 + ".."
  local code = lpeg.Cs((skipped / " " + 1) ^ 0):match(source)
  for _, pattern in ipairs { "[.:]_%a[%w_]*", "%.store%f[^%w_]", "%.stream%f[^%w_]" } do
    for use in code:gmatch(pattern) do
      table.insert(found, use)
    end
  end
  return found
end

describe("the layers", function()
  it("are checked by a rule that sees lazy requires and unknown layers", function()
    local lazy = required 'function f() return require("profkit.cli." .. name) end'
    assert.same({ "record.x uses cli." }, wrong_ways({ ["record.x"] = lazy }, LUA_LAYERS))
    assert.same({ "loose uses base.text" }, wrong_ways({ loose = { "base.text" } }, LUA_LAYERS))
  end)

  it("of Lua use only those below", function()
    assert.same({}, wrong_ways(lua_modules(), LUA_LAYERS))
  end)

  it("of Lua have no cycle within them", function()
    local modules, state = lua_modules(), {}
    local function visit(name, way)
      assert(state[name] ~= "open", way)
      if not state[name] then
        state[name] = "open"
        for _, used in ipairs(modules[name] or {}) do
          visit(used, way .. " > " .. used)
        end
        state[name] = "done"
      end
    end
    for name in pairs(modules) do
      visit(name, name)
    end
  end)

  it("leave the built-in entries of the registries only the public interface", function()
    for name, used in pairs(lua_modules()) do
      local kind = name:match "^(%a+)%."
      for _, other in ipairs(ranks(LUA_LAYERS)[kind] == ranks(LUA_LAYERS).parsers and used or {}) do
        -- A whole entry may be used by name; its parts are required relative to their module.
        local is_entry = other:find("^" .. kind .. "%.[%w_]+$")
        assert(
          other == "init"
            or is_entry
            or WITH_C[name:match "^%a+%.([%w_]+)"]
            or other:find("^" .. kind .. "%.shared%."),
          name .. " uses " .. other
        )
      end
    end
  end)

  it("leave no private call to a parser, filter or report that has no C of its own", function()
    local sample =
      'p:_with {} -- p:_no\nlocal s = b.store, input.stream, p._data, "a._b", x.._y, t.stores'
    assert.same({ ":_with", "._data", ".store", ".stream" }, private_uses(sample))
    -- The parser perf reads perf_script, and pstats reads marshal.
    local has_c = { perf = true, pstats = true }
    for format in helper.shell("ls csrc/formats"):gmatch "%S+" do
      has_c[format] = true
    end
    local faults = {}
    for path in files("lua/profkit/parsers lua/profkit/filters lua/profkit/reports", "*.lua") do
      if not has_c[path:match "^lua/profkit/%a+/([%w_]+)"] then
        faults[path] = private_uses(helper.read(path))[1]
      end
    end
    assert.same({}, faults)
  end)

  it("of C use only those below, and only bindings and the recorder know Lua", function()
    local uses = {}
    for path in files("csrc", "*.[ch]") do
      local source, name = helper.read(path), path:match "^csrc/(.*)"
      uses[name] = {}
      for header in source:gmatch '#include "(.-)"' do
        table.insert(uses[name], header)
      end
      assert(
        name:find "^bind/"
          or name:find "/binding"
          or name:find "^record/"
          or not source:find "#include <l%a*u[ax]%a*%.h",
        name
      )
    end
    assert.same({}, wrong_ways(uses, C_LAYERS))
  end)
end)
