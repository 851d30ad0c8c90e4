local helper = require "spec.support.helper"
local pk = require "profkit"

-- For each parser: a part, a text in it, its replacement, a profile, and the name that it then has.
local EDITS = {
  folded = { "grammar", 'P ";") ^ 1) + ";"', 'P "|") ^ 1) + "|"', "#<a>;b 1\n", "#<a>;b" },
  cpuprofile = {
    "tree",
    "(unknown)",
    "edited",
    '{"head":{"hitCount":1,"functionNa',
    "edited",
  },
  speedscope = {
    "build",
    "(anonymous)",
    "edited",
    '{"shared":{"frames":[{"name":""}]},"profiles":[{"samples":[[0]],"weights":[1]}]}',
    "edited",
  },
}

describe("an edited copy of a parser", function()
  for name, edit in pairs(EDITS) do
    it("runs its own parts: " .. name, function()
      local part, old, new, text, expected = table.unpack(edit)
      local dir <close> = helper.directory()
      local path, copy = package.path, "my_" .. name
      finally(function()
        package.path, pk.parsers[copy] = path, nil
      end)
      local from, to = "lua/profkit/parsers/" .. name, dir.path .. "/" .. copy
      assert(os.execute(("cp -R %s %s && cp %s.lua %s.lua"):format(from, to, from, to)))
      local source = helper.read(("%s/%s.lua"):format(from, part))
      dir:file(
        ("%s/%s.lua"):format(copy, part),
        require("spec.support.parsing").edited(source, old, new)
      )
      package.path = dir.path .. "/?.lua;" .. path
      pk.parsers[copy] = require(copy)
      assert.equal(expected, assert(pk.parse(text, { parser = copy })):top()[1].name)
    end)
  end
end)
