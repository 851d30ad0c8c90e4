local helper = require "spec.support.helper"

local function run(program)
  local output, said, status = helper.shell(helper.quote(helper.build) .. "/" .. program)
  assert.same({ "", 0 }, { said, status })
  return output
end

describe("the recipe", function()
  it("for a game loop finds the slow frame, and why it is", function()
    assert.matches("^the slowest frame is 42\n.*load_level.*move", run "lua examples/game_loop.lua")
  end)

  it("for a server finds the route that leaks", function()
    local output = run "lua examples/server.lua"
    assert.is_true(tonumber(output:match "([%d.]+)%%[^\n]*/cart\n") > 90)
    assert.matches("\n[^\n]*%+[^\n]*routes%./cart", output)
  end)

  it("for requests counts each route's", function()
    local output = run "lua examples/requests.lua"
    assert.matches("\n +150 [^\n]*/search\n", output)
    assert.matches("\n +150 [^\n]*/cart\n", output)
  end)

  it("for a C host has its 100 ms of drawing, and the script", function()
    local output = run "embed"
    -- No upper bound: a virtual machine that stalls draws for longer.
    assert.is_true(tonumber(output:match "\n *([%d.]+) ms[^\n]*%(host%)") > 95)
    assert.matches("\n *[1-9][%d.]* ms[^\n]* 50 +update", output)
  end)
end)
