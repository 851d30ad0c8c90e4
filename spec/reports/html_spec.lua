--- How the page is written, and where to. What it does in a browser is tested in spec/browser.

local helper = require "spec.support.helper"
local pk = require "profkit"

local STACKS = "main;parse 3\nmain 1\n"

--- A directory with a program that stands in for a real one.
local function mock(dir, name, script)
  helper.shell("chmod +x " .. dir:file("bin/" .. name, "#!/bin/sh\n" .. script))
  return ("PATH=%s/bin:$PATH "):format(dir.path)
end

--- What a page has compressed, by the system's own tools.
local function texts_in(page)
  local dir <close> = helper.directory()
  local encoded = dir:file("texts", page:match 'id="texts">(.-)<')
  return (helper.shell(("base64 -d %s | gunzip"):format(encoded)))
end

describe("html", function()
  it("is the same page each time, and refers to nothing outside itself", function()
    local command = helper.command("html", "examples/profiles/calc.callgrind")
    local page = helper.shell(command)
    assert.matches("^<!DOCTYPE html>.*</html>\n$", page)
    assert.is_true(page == helper.shell(command))
    assert.does_not.match("<[^>]* src=", page)
    assert.does_not.match("\nimport ", page)
  end)

  it("words the time and the waiting as the terminal does, and as text", function()
    local builder = pk.builder()
    builder:stack({ "f" }, 3, { time = 0, labels = { activity = "waiting" } })
    builder:stack({ "g" }, 1, { time = 10 })
    local profile = builder:finish { time_unit = "<img>" }
    assert.matches(": 4, over 10 <img>, 75.0% waiting\n", profile:report "top", 1, true)
    assert.matches(">, over 10 &lt;img&gt;, 75.0% waiting<", profile:report "html", 1, true)
  end)

  it("does not give a level's growth in a range as a share of its end", function()
    local builder = pk.builder { metrics = { { name = "live", unit = "bytes", level = true } } }
    builder:stack({ "f" }, 90, { time = 0 })
    builder:stack({ "f" }, -60, { time = 10 })
    builder:stack({ "g" }, 10, { time = 20 })
    local profile = builder:finish()
    local function total(filtered)
      return filtered:report("html"):match 'id="total">(.-)<'
    end
    assert.equal("-50 B", total(profile:between "5ns.."))
    assert.equal("10 B, 25.0% of 40 B", total(profile:focus "g"))
  end)

  it("keeps every stack of a long run whose samples compress well #slow", function()
    local builder, stacks, repeats = pk.builder(), 100000, 20
    local frames = pk.range(stacks):map(function(i)
      return builder:fn { name = "f" .. i % 300 }
    end)
    local parents = pk.range(stacks):map(function(i)
      return i >= 300 and i // 300
    end)
    builder:samples {
      node = builder:tree(frames, parents):spread(pk.range(stacks) * 0 + repeats),
      time = pk.range(stacks * repeats) * 1000,
      cost = 1,
    }
    local page = assert(builder:finish()):report("html", { no_call_graph = true })
    assert.equal(0, tonumber(page:match '"threshold":([^,}]+)'))
  end)

  it("takes source only when asked, and only from under the directory", function()
    local dir <close> = helper.directory()
    dir:file("project/in.c", "INSIDE\n")
    local secret = dir:file("project-secret.c", "SECRET\n")
    helper.shell(("ln -s %s %s"):format(secret, dir:file "project/link.c"))
    local builder = pk.builder()
    for _, file in ipairs { "/build/in.c", secret, "../project-secret.c", "link.c" } do
      builder:cost(builder:fn { name = "f", file = file, line = 1 }, 1)
    end
    local profile = builder:finish()
    local page = profile:report("html", { source = dir:file "project", source_map = "/build=." })
    assert.matches("INSIDE", texts_in(page))
    assert.does_not.match("SECRET", texts_in(page))
    assert.matches("Not under the source directory: 3 files", page)
    assert.does_not.match("INSIDE", texts_in(profile:report "html"))
    local _, warnings = helper.report(profile, "html", { source = dir:file "project" })
    assert.matches("no file of this profile is under", warnings[1])
  end)

  it("does without the call graph if Graphviz is missing, fails or is not wanted", function()
    local dir <close> = helper.directory()
    local command = helper.command("html", dir:file("a.folded", STACKS))
    assert.matches('"picture":', (helper.shell(command)))
    assert.does_not.match('"picture":', (helper.shell(command .. " --no-call-graph")))

    local page, said, status =
      helper.shell(mock(dir, "dot", '[ "$1" = -V ] || { echo broken >&2; exit 1; }') .. command)
    assert.are.same({ 0 }, { status, (page:find '"picture":') })
    assert.matches("no call graph.*broken", said)

    helper.shell(("ln -s $(which env lua5.4) %s"):format(dir:file "bare/"))
    page, said, status = helper.shell(("PATH=%s/bare %s"):format(dir.path, command))
    assert.are.same({ 0, "" }, { status, said, (page:find '"picture":') })
  end)

  it("writes FILE.html in place of filling a terminal, and says so", function()
    local dir <close> = helper.directory()
    local input = dir:file("a.folded", STACKS)
    local shown = helper.shell(
      ("script -qec %s /dev/null </dev/null"):format(
        helper.quote(helper.command("html", input, "--no-call-graph"))
      )
    )
    assert.are.equal(("profkit: wrote %s.html\r\n"):format(input), shown)
    assert.matches("</html>", helper.read(input .. ".html"))
  end)
end)

describe("--open", function()
  it("hands the opener the file as one argument, with no shell", function()
    local dir <close> = helper.directory()
    local path = mock(dir, "xdg-open", ('printf "%%s|" "$@" >>%s/opened'):format(dir.path))
    local input, odd = dir:file("a.folded", STACKS), "-a b;$(echo c)'.svg"
    local output, said =
      helper.shell(path .. helper.command("html", input, "--open", "--no-call-graph"))
    assert.are.same({ "", ("profkit: wrote %s.html\n"):format(input) }, { output, said })
    helper.shell(
      ("cd %s && %s%s"):format(dir.path, path, helper.command(input, "--output=" .. odd, "--open"))
    )
    assert.are.equal(("%s.html|%s|"):format(input, dir:file(odd)), helper.read(dir:file "opened"))
  end)

  it("keeps the page and warns if the opener fails", function()
    local dir <close> = helper.directory()
    local path = mock(dir, "xdg-open", "echo no display >&2; exit 3")
    local command = helper.command(dir:file("a.folded", STACKS), "-o", dir:file "a.html", "--open")
    local _, said, status = helper.shell(path .. command)
    assert.are.equal(0, status)
    assert.matches("warning: cannot open .*no display", said)
    assert.matches("</html>", helper.read(dir:file "a.html"))
  end)

  it("needs a file", function()
    for _, words in ipairs { { "top" }, { "html", "-o", "-" } } do
      local _, said, status = helper.profkit(words[1], "absent", "--open", table.unpack(words, 2))
      assert.are.same({ 2, "profkit: --open needs a file: name one with -o\n" }, { status, said })
    end
  end)
end)
