local helper = require "spec.support.helper"
local parsing = require "spec.support.parsing"
local pk = require "profkit"

local edited = parsing.edited

local function fixture(name)
  return parsing.fixture("folded/" .. name .. ".folded")
end

local function read(text)
  return parsing.clean("folded", text)
end

local function refusal(text)
  return parsing.refusal("folded", text)
end

local function stacks(text)
  return helper.folded(read(text))
end

describe("the folded parser", function()
  it("adds up repeated stacks, between comments", function()
    assert.same({
      ["P5120;T5120;app.py:<module>:30;app.py:fetch:12"] = 400,
      ["P5120;T5120;app.py:<module>:31;app.py:save:22"] = 105,
      ["P5120;T5120;app.py:<module>:30"] = 95,
    }, stacks(fixture "comments-crlf"))
  end)

  it("keeps spaces and fractions, and counts recursion once", function()
    local profile = read(fixture "spaces-fractions-recursion")
    local functions = parsing.figures(profile:functions(), "self", "total")
    assert.equal(27, profile.total)
    assert.same({ 5, 13 }, functions["Node::visit"])
    assert.same({ 9.5, 9.5 }, functions["operator new"])
  end)

  it("takes the cost from after the last space", function()
    assert.same({ ["a;worker 2"] = 3, b = -4, c = 150 }, stacks "a;worker 2 3\nb\t-4 \nc 1.5e2\n")
  end)

  it("keeps large integers exact, and refuses a sum that overflows", function()
    assert.equal(9007199254740993, read("a 9007199254740992\na 1\n").total)
    assert.matches("^x:", refusal(("a 9223372036854775807\n"):rep(2)))
  end)

  it("tells a root that starts with # from a comment", function()
    assert.same({ ["#<Class:Foo>;new"] = 2 }, stacks "# rate: 100\n#<Class:Foo>;new 2\n#count 7\n")
  end)

  it("keeps the cost of an empty stack, and drops empty frames", function()
    assert.same({ ["a;b"] = 3, ["(no stack)"] = 5 }, stacks "a;;b; 3\n 5\n")
  end)

  it("treats names as bytes", function()
    assert.same({ ["a\0b;\xff\27[m"] = 1 }, stacks "a\0b;\xff\27[m 1\n")
  end)

  it("does not confuse a frame with one that it starts like", function()
    assert.same(
      { ["a;bc"] = 1, ["a;b"] = 2, ["a;b;c"] = 3, ab = 4 },
      stacks "a;bc 1\na;b 2\na;b;c 3\nab 4\n"
    )
  end)

  it("detects a stack longer than the head of the file", function()
    assert.equal(2, read(("frame;"):rep(100000) .. "leaf 2\n").total)
  end)

  it("says what it skipped above the first stack", function()
    local profile = assert(pk.parse "$ py-spy record --rate 100\nmain;f 2\n")
    assert.equal(2, profile.total)
    assert.matches("skipped .*py%-spy", profile.warnings[1])
  end)

  it("does not claim prose that happens to end a line with a number", function()
    local _, message = pk.parse "Dear all,\nthe meeting is in room 12\nas before.\nRegards\n"
    assert.matches("not a profile in a known format", message)
  end)

  it("skips a tool's messages among the stacks, and counts them", function()
    local profile = assert(pk.parse "a;b 7\nWARNING: 4 lost; sorry.\na 3\na;c 1\nDetaching...\n")
    assert.equal(11, profile.total)
    assert.matches(":2: .*WARNING.*skipped 2 such lines", profile.warnings[1])
  end)

  it("warns of a first stack that reads like a message", function()
    assert.matches("may be a message", pk.parse("Listening on port 80\na;b 1\n").warnings[1])
    assert.equal(81, read("Worker of pool 80\nWorker of pool;b 1\n").total)
  end)

  it("reads two costs as two metrics", function()
    local profile = assert(pk.parse "main;mix 70 90\r\n\r\nmain 30 10\r\n")
    assert.same({ ["main;mix"] = 90, main = 10 }, helper.folded(profile))
    assert.same({ ["main;mix"] = 70, main = 30 }, helper.folded(profile:use "before"))
    assert.matches("two costs", profile.warnings[1])
  end)

  it("keeps a number that is part of a name", function()
    assert.same({ ["line 1"] = 2, ["line 1;line 7"] = 3 }, stacks "line 1 2\nline 1;line 7 3\n")
  end)

  it("names a line that has no cost", function()
    local text = fixture "spaces-fractions-recursion"
    assert.matches(
      "^x:3: expected a stack, a space and a cost",
      refusal(edited(text, "4.25", "4,25"))
    )
    assert.matches("^x:2: expected", refusal "a 1\na;b 0x10\n")
    assert.matches("^x:2: expected", refusal "a;b 1\nmost\nlines\n")
    assert.matches("CR alone", refusal "a 1\rb 2\r")
  end)

  it("reads a file however it was saved", function()
    parsing.check_saved_forms("folded", fixture "spaces-fractions-recursion")
  end)

  it("notices a file cut off within a stack", function()
    parsing.check_cuts("folded", fixture "spaces-fractions-recursion", function(part)
      return part:find "[^%d.\n]$"
    end)
  end)

  it("takes the unit from Austin's header", function()
    for mode, expected in pairs {
      wall = { "time", "us", 100 },
      cpu = { "cpu", "us", 100 },
      memory = { "bytes", "bytes" },
    } do
      local profile = read(edited(fixture "comments-crlf", "mode: wall", "mode: " .. mode))
      assert.same(expected, { profile.metric, profile.unit, profile.metrics[1].period })
    end
    assert.equal("count", read("# tool: other\n# mode: wall\na;b 1\n").unit)
  end)
end)
