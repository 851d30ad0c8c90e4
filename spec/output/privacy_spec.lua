--- What gets sent on holds no path of an input, no stripped prefix and no secret of a URL.

local helper = require "spec.support.helper"
local pk = require "profkit"

-- stylua: ignore
local OUTPUTS = {
  "o.txt", "o.md", "o.json", "o.csv", "o.svg", "o.dot", "o.callgrind", "o.pb.gz", "o.folded", "o.speedscope.json",
}

--- A profile with this text as a file, in a name, as a module and in a label.
local function profile_with(place)
  local builder = pk.builder()
  local fn =
    builder:fn { name = ("f (%s:10:5)"):format(place), file = place, line = 1, module = place }
  builder:stack({ "main", builder:at(fn, 2), "g" }, 3, { labels = { script = place } })
  return assert(builder:finish())
end

local function assert_none_has(secret, dir, profile, outputs)
  for _, name in ipairs(outputs or OUTPUTS) do
    assert(profile:write(dir:file(name)))
    local content = helper.shell("gzip -dcf " .. helper.quote(dir:file(name)))
    assert.is_true(#content > 10)
    assert.is_nil(content:find(secret, 1, true), name)
  end
  for _, report in ipairs { "info", "summary", "calltree", "tree", "lines" } do
    for _, form in ipairs { "markdown", "json" } do
      assert.is_nil(profile:report(report, { as = form }):find(secret, 1, true), report)
    end
  end
end

describe("a report", function()
  it("does not say where its inputs were, even in a warning", function()
    local dir <close> = helper.directory()
    local path = dir:file("secret dir/run.folded", "main;f (a.py:1) 3\nmain 1")
    local p = assert(pk.load(path))
    assert.matches("secret", p.warnings[1])
    assert_none_has("secret", dir, p, { "o.html", table.unpack(OUTPUTS) })
    assert_none_has("secret", dir, assert(pk.merge { p, p }))
    assert.matches("^run%.folded %(folded", p:report "top")
    assert.equal(path, p.source)
    for _, report in ipairs { "top", "flame", "html" } do
      assert.is_nil(assert(pk.diff(p, p)):report(report):find "secret", report)
    end
    for _, name in ipairs { "d.md", "d.json", "d.svg", "d.html" } do
      helper.profkit("diff", path, path, "-o", dir:file(name))
      assert.is_nil(helper.read(dir:file(name)):find "secret", name)
    end
  end)

  it("gives the command without the stripped prefix or the secrets of URLs", function()
    local dir <close> = helper.directory()
    for _, name in ipairs { "f", "f (/home/secret/a.js?secret=1)" } do
      local builder = pk.builder()
      builder:stack({ "main", "fetch", name }, 1)
      local command = "/home/secret/get -v 'https://me:secret@example.org/a?key=secret' out"
      local p = builder:finish({ command = command }):strip_prefix "/home/secret"
      assert_none_has("secret", dir, p)
      assert.matches("command: get -v 'https://example.org/a' out\n", p:report "info", 1, true)
      assert.equal(command:sub(#"/home/secret/" + 1), p.command)
    end
  end)

  it("does not hold the prefix that was stripped", function()
    local dir <close> = helper.directory()
    for _, place in ipairs { "/home/secret/app/a.js", "file:///home/secret/app/a.js" } do
      local p = profile_with(place):focus("file=/home/secret/app"):strip_prefix "/home/secret/"
      assert_none_has("secret", dir, p, { "o.html", table.unpack(OUTPUTS) })
      local fn = p:functions():where("name~^f")[1]
      assert.same({ "f (app/a.js:10:5)", "app/a.js", "app/a.js" }, { fn.name, fn.file, fn.module })
      assert.same({ script = { "app/a.js" } }, p:labels())
    end
    for _, other in ipairs { "/home/secrets/a.js", "/old/home/secret/a.js" } do
      assert.same({ script = { other } }, profile_with(other):strip_prefix("/home/secret"):labels())
    end
  end)

  it("holds no query, fragment or password of a URL", function()
    local dir <close> = helper.directory()
    for url, clean in pairs {
      ["https://host/a.js?token=secret&v=2"] = "https://host/a.js",
      ["https://me:secret@host:80/a.js#secret"] = "https://host:80/a.js",
      ["/cart?session=secret"] = "/cart",
    } do
      local p = profile_with(url)
      assert_none_has("secret", dir, p, { "o.html", table.unpack(OUTPUTS) })
      assert.equal(("main;f (%s:10:5);g 3\n"):format(clean), p:report "folded")
    end
    for _, name in ipairs {
      "Array#empty?",
      "?f@@YAXXZ",
      "webpack://@scope/a.js",
      "http://h/r@18/a.js",
    } do
      assert.equal(name .. " 1\n", helper.stacks({ [name] = 1 }):report "folded")
    end
  end)

  it("shows source code, and no other file that a profile names", function()
    local dir <close> = helper.directory()
    helper.shell("ln -s .env " .. dir:file "link.c")
    for name, is_shown in pairs {
      [".env"] = false,
      ["link.c"] = false,
      [".git/config"] = false,
      ["config/secrets.yaml"] = false,
      ["id_rsa"] = false,
      ["a.c"] = true,
      [".venv/lib/a.py"] = true,
      ["bin/tool"] = true,
    } do
      dir:file(name, name == "bin/tool" and "#!/bin/sh\ncontent\n" or "\ncontent\n")
      local listing = profile_with(name):report("lines", { source = dir.path })
      assert.equal(is_shown, listing:find "content" ~= nil, name)
    end
  end)
end)
