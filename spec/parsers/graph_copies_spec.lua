local helper = require "spec.support.helper"

describe("a copy of a parser with its directory", function()
  for name, fixtures in pairs {
    callgrind = "xdebug3-recursion.callgrind",
    gprof = "flat-only.gprof",
    oprofile = "two-events.*",
    fprof = "odd-default.*",
    pstats = "sampling-profiler.pstats",
    pprof = "drop-frames.pb",
  } do
    it("loads all of its own parts, and none of " .. name .. "'s", function()
      local dir <close> = helper.directory()
      local from = "lua/profkit/parsers/" .. name
      helper.shell(
        ("cp %s.lua %s/mine.lua && cp -R %s %s/mine"):format(from, dir.path, from, dir.path)
      )
      local script = dir:file(
        "try.lua",
        [[
        package.path = arg[1] .. "/?.lua;" .. package.path
        local pk = require "profkit"
        pk.parsers.mine = require "mine"
        assert(pk.load(arg[2], { parser = "mine" }))
        for module in pairs(package.loaded) do
          if module:find "^mine%." or module:find "^profkit%.parsers%..*%." then
            print(module)
          end
        end
      ]]
      )
      local command = "%s/lua %s %s spec/fixtures/%s/%s | sort"
      assert.equal(
        helper.shell(("cd %s && ls mine/*.lua | sed 's/.lua$//; s,/,.,' | sort"):format(dir.path)),
        (helper.shell(command:format(helper.build, script, dir.path, name, fixtures)))
      )
    end)
  end
end)
