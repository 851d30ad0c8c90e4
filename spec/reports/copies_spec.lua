local assets = require "profkit.reports.shared.assets"
local helper = require "spec.support.helper"

describe("a copy of a report with its directory", function()
  local profkit = helper.shell("realpath " .. helper.build):gsub("\n", "/profkit")

  --- Copies it as profkit.reports.mine, and gives the words that run it.
  local function copy(dir, name)
    local from, to = "lua/profkit/reports/" .. name, dir.path .. "/profkit/reports"
    helper.shell(("mkdir -p %s && cp %s.lua %s/mine.lua"):format(to, from, to))
    helper.shell(("cp -R %s %s/mine"):format(from, to))
    dir:file(
      "p.perf",
      "a 1 1.000000: 1 cycles:\n\t10 b+0x1 (/a)\n  a.c:1\n\t20 a+0x1 (/a)\n  a.c:2\n\n"
    )
    return ("cd %s && %s mine p.perf"):format(dir.path, profkit), to
  end

  it("runs each of its own parts", function()
    local parts = helper.shell "cd lua/profkit/reports && ls */*.lua"
    local tried = 0
    for name, part in parts:gmatch "(%w+)/(%S+)" do
      if io.open("lua/profkit/reports/" .. name .. ".lua") then
        local dir <close> = helper.directory()
        local command, to = copy(dir, name)
        dir:file("CODEOWNERS", "* @a")
        helper.write(to .. "/mine/" .. part, 'error "edited"')
        assert.matches("edited", select(2, helper.shell(command .. " -o out")), name .. part)
        tried = tried + 1
      end
    end
    assert.is_true(tried > 10)
  end)

  it("inlines its own assets, as a module or as a script", function()
    for name, asset in pairs { flame = "svg.css", html = "scripts/dom.js" } do
      local dir <close> = helper.directory()
      local command, to = copy(dir, name)
      local path = to .. "/mine/" .. asset
      helper.write(path, helper.read(path) .. "/* edited */\n")
      for _, way in ipairs { "mine", "profkit/reports/mine.lua" } do
        assert.truthy(
          helper.shell((command:gsub(" mine", " " .. way))):find("/* edited */", 1, true),
          way
        )
      end
    end
  end)
end)

describe("the inliner of scripts", function()
  it("raises on what it would get wrong", function()
    local dir <close> = helper.directory()
    dir:file("b.js", "export const b = 1;\n")
    for _, code in ipairs {
      'import b from "./b.js";',
      'import * as all from "./b.js";',
      'import { b as c } from "./b.js";',
      'import { c } from "./b.js";',
      'import { a } from "./a.js";',
      'const b = await import("./b.js");',
      "export default function f() {}",
      "export async function f() {}",
      "export let a = 1;",
      "export { a };",
      'const end = "</script>";',
    } do
      dir:file("a.js", code)
      local message = helper.failure(assets.script, dir.path .. "/", "a.js")
      assert.matches("a.js: cannot inline", message, code)
    end
  end)
end)
