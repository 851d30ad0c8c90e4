local helper = require "spec.support.helper"
local pk = require "profkit"

local function profile(stacks)
  local b = pk.builder()
  for files, cost in pairs(stacks) do
    local frames = {}
    for file in files:gmatch "[^;]+" do
      frames[#frames + 1] = b:fn { name = "f", file = file }
    end
    b:stack(frames, cost)
  end
  return assert(b:finish())
end

local function owners(rules, stacks)
  local dir <close> = helper.directory()
  return helper.by_name(
    profile(stacks):rows("owners", { codeowners = dir:file("CODEOWNERS", rules) }),
    "self"
  )
end

describe("owners", function()
  it("follows GitHub's rules for patterns", function()
    for pattern, paths in pairs {
      ["*.js"] = { ["a.js"] = true, ["x/y/a.js"] = true, ["a.jsx"] = false, ["A.JS"] = false },
      ["/build/logs/"] = {
        ["build/logs/a"] = true,
        ["build/logs/x/a"] = true,
        ["x/build/logs/a"] = false,
        ["build/logs"] = false,
      },
      ["docs/*"] = { ["docs/a.md"] = true, ["docs/x/a.md"] = false, ["x/docs/a.md"] = false },
      ["apps/"] = { ["apps/a"] = true, ["x/apps/y/a"] = true, ["myapps/a"] = false },
      ["**/logs"] = { ["logs/a"] = true, ["x/y/logs/z/a"] = true, ["x/logs.c"] = false },
      ["a/**/b.?"] = { ["a/b.c"] = true, ["a/x/y/b.é"] = true, ["a/b.cc"] = false },
      ["/app/\\[id\\]/"] = { ["app/[id]/a.ts"] = true, ["app/i/a.ts"] = false },
      ["\\[id\\]/"] = { ["[id]/a.ts"] = true },
      ["/src/"] = { ["build/../src/a"] = true, ["src/../a"] = false, [".//src/././a"] = true },
      ["/my\\ dir"] = { ["my dir/a"] = true },
    } do
      for path, owned in pairs(paths) do
        assert.same(
          { [owned and "@t" or "(unowned)"] = 1 },
          owners(pattern .. " @t", { [path] = 1 }),
          pattern .. " " .. path
        )
      end
    end
  end)

  it("lets the last rule win, and charges the rest to the nearest owned caller", function()
    local rules = "\xef\xbb\xbf# teams\r\n*  @all\r\n/db/ @data @dba # both\r\n\r\n/db/vendor/\r\n"
    assert.same(
      { ["@all"] = 3, ["@data @dba"] = 28, ["(unowned)"] = 32 },
      owners(rules, {
        ["main.c"] = 1,
        ["main.c;/usr/lib/c.c"] = 2,
        ["main.c;db/a.c"] = 4,
        ["main.c;db/a.c;db/vendor/z.c"] = 8,
        ["main.c;/usr/lib/c.c;db/a.c;<runtime>"] = 16,
        ["/usr/lib/c.c"] = 32,
      })
    )
  end)

  it("skips the lines that GitHub skips, and says so", function()
    local dir <close> = helper.directory()
    for _, line in ipairs { "* team", "* @a b", "* @a,@b", "!a.c @a", "*.[ch] @a", "***/a.c @a" } do
      local file = dir:file("CODEOWNERS", "* @org/all a@example.com\n" .. line)
      local rows = profile({ ["a.c"] = 1 }):rows("owners", { codeowners = file })
      assert.equal("@org/all a@example.com", rows[1].name, line)
      assert.matches("CODEOWNERS:2: skipped", rows.warnings[1])
    end
  end)

  it("tells a repository named docs from a docs folder", function()
    for _, root in ipairs { "/docs", "" } do
      local dir <close> = helper.directory()
      dir:file("." .. root .. "/.git", "")
      local file = dir:file("docs/CODEOWNERS", "/src/ @t")
      local p = profile { [dir.path .. root .. "/build/../src/a.c"] = 1 }
      assert.equal("@t", p:rows("owners", { codeowners = file })[1].name)
    end
  end)

  it("finds the file where GitHub looks, and takes absolute paths from there", function()
    local dir <close> = helper.directory()
    dir:file(".github/CODEOWNERS", "/src/ @first")
    dir:file("CODEOWNERS", "* @second")
    local path = dir:file("p", ("events: Ir\nfl=%s/src/a.c\nfn=f\n1 5\n"):format(dir.path))
    local command = helper.shell("realpath " .. helper.build):gsub("\n", "/profkit")
    assert.matches(
      "5,,'@first",
      helper.shell(("cd %s && %s owners %s --as csv"):format(dir.path, command, path))
    )
  end)
end)
