--- Loading in several processes changes nothing but the time that it takes.

local helper = require "spec.support.helper"

local function with_jobs(jobs, command)
  return { helper.shell(("%s --jobs %d"):format(command, jobs)) }
end

describe("--jobs", function()
  local RUNS = "examples/profiles/runs/"
  local CALC = " examples/profiles/calc.callgrind"

  it("gives the same output, warnings and status as one job", function()
    local dir <close> = helper.directory()
    local folded =
      { dir:file("a", "a;b 1.5\n"), dir:file("empty", ""), dir:file("cut", "a;c 2\na;") }
    local plugin = dir:file(
      "own.lua",
      [[
      local pk = require "profkit"
      pk.parsers.own = { parse = function(input)
        local b = pk.builder()
        b:stack({ input:line() or "none" }, 1, { time = 5, labels = { thread = input.name } })
        b:warn("read " .. input.name)
        return b:finish()
      end }]]
    )
    for command, status in pairs {
      ["lines " .. RUNS .. "* --limit 0 --as csv"] = 0,
      ["callgrind" .. CALC:rep(3)] = 0,
      ["diff --base " .. RUNS .. "old-* --new " .. RUNS .. "new-*"] = 0,
      ["folded " .. table.concat(folded, " ")] = 0,
      [("labels %s --plugin %s --parser own"):format(table.concat(folded, " "), plugin)] = 0,
      ["top " .. folded[1] .. " missing" .. CALC] = 2,
    } do
      local alone = with_jobs(1, helper.command() .. " " .. command)
      assert.equal(status, alone[3], command)
      assert.same(alone, with_jobs(3, helper.command() .. " " .. command), command)
    end
  end)

  it("gives the same where workers add up batches, whatever ends those", function()
    local dir <close> = helper.directory()
    local runs = {}
    for i = 1, 40 do
      runs[i] = dir:file(("run-%02d"):format(i), ("main;f%d %d\nmain 1\n"):format(i % 7, i))
    end
    local all, empty = table.concat(runs, " "), dir:file("empty", "")
    for other, status in pairs {
      [""] = 0,
      [all] = 0,
      [empty] = 0,
      [dir:file("cut", "a;c 2\na;") .. " " .. all] = 0,
      [dir:file("half", "a 0.1\n") .. " " .. all] = 0,
      ["missing " .. all] = 2,
      [CALC] = 2,
    } do
      local command = ("%s callgrind %s %s"):format(helper.command(), all, other)
      local alone = with_jobs(1, command)
      assert.equal(status, alone[3], other)
      assert.same(alone, with_jobs(3, command), other)
    end
    local sum = with_jobs(3, helper.command() .. " callgrind " .. all)[1]
    assert.matches("\ntotals: 860\n", sum) -- 1 + ... + 40, and 40 in main
  end)

  it("takes a worker's death for an error", function()
    local dir <close> = helper.directory()
    local plugin = dir:file(
      "fatal.lua",
      [[
      local pk = require "profkit"
      pk.parsers.fatal = {
        detect = function(head) return head == "fatal" end,
        parse = function() os.execute "kill -KILL $PPID" end,
      }]]
    )
    local command =
      helper.command(dir:file("a", "a;b 1\n"), dir:file("b", "fatal"), "--plugin", plugin)
    local output, said, status = table.unpack(with_jobs(2, command))
    assert.same({ "", 2 }, { output, status })
    assert.matches("b: the worker that was loading it has died", said)
  end)

  it("leaves a merge over hosts to GNU parallel, as the manual says #slow", function()
    local dir <close> = helper.directory()
    local recipe = helper.read("docs/comparing.md"):match "```text\n(ls runs/.-)```"
    local build = helper.shell("realpath " .. helper.build):match "[^\n]*"
    helper.shell(("cp -R %s %s/runs"):format(RUNS, dir.path))
    local script = dir:file("merge.sh", (recipe:gsub("%-S %S+", "-S 2/:"):gsub("%-n 500", "-n 3")))
    local _, said, status =
      helper.shell(("cd %s && HOME=$PWD PATH=%s:$PATH sh -e %s"):format(dir.path, build, script))
    assert.equal(0, status, said)
    local function top(files)
      return (helper.shell(("%s %s --as csv --limit 0 | sort"):format(helper.command(), files)))
    end
    assert.equal(top(RUNS .. "*"), top(dir:file "all.profkit"))
  end)
end)
