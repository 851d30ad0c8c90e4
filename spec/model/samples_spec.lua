local helper = require "spec.support.helper"
local model = require "spec.support.model"
local pk = require "profkit"

--- The model's stacks as a profile in which each has a line of its own, its place in the list.
local function numbered(stacks)
  local builder = pk.builder()
  for line, stack in ipairs(stacks) do
    builder:stack(table.move(stack, 1, #stack, 1, {}), stack.cost, { line = line })
  end
  return assert(builder:finish())
end

local function in_order(stacks, order)
  local list, seen = {}, {}
  for sample in numbered(stacks):samples { order = order } do
    local stack = stacks[sample.line]
    assert.same({ stack[#stack], stack.cost, nil }, { sample.fn.name, sample.cost, seen[stack] })
    list[#list + 1], seen[stack] = { stack = stack, line = sample.line }, true
  end
  assert.equal(#stacks, #list)
  return list
end

--- Checks that the samples with one key are neighbours. `key` may give nil.
local function assert_together(list, key)
  local last = {}
  for i, item in ipairs(list) do
    local own = key(item.stack)
    if own then
      assert.equal(i - 1, last[own] or i - 1)
      last[own] = i
    end
  end
end

describe("samples", function()
  it("come depth first by stack, and otherwise as they arrived", function()
    for seed = 1, 100 do
      local list = in_order(model.random_stacks(seed), "stack")
      for depth = 1, 7 do
        assert_together(list, function(stack)
          return stack[depth] and table.concat(stack, "", 1, depth)
        end)
      end
      for i = 2, #list do
        local before, path = table.concat(list[i - 1].stack), table.concat(list[i].stack)
        if before:sub(1, #path) == path then
          assert.is_true(before == path and list[i - 1].line < list[i].line)
        end
      end
    end
  end)

  it("come together by function", function()
    for seed = 1, 100 do
      assert_together(in_order(model.random_stacks(seed), "function"), function(stack)
        return stack[#stack]
      end)
    end
  end)

  it("come in any order from a profile with none, and in no unknown order", function()
    local empty = model.profile {}
    assert.same({}, { empty:samples { order = "stack" }(), empty:samples { order = "function" }() })
    assert.matches("stack.*function", helper.failure(empty.samples, empty, { order = "cost" }))
  end)

  it("share their list of costs only if asked to", function()
    local builder = pk.builder { metrics = { { name = "x" }, { name = "y" } } }
    builder:stack({ "a" }, { 1, 2 })
    builder:stack({ "b" }, { 3, 4 })
    local profile = assert(builder:finish())
    for _, reuse in ipairs { false, true } do
      local next_sample = profile:samples { costs = true, reuse = reuse }
      local first = next_sample().costs
      assert.same({ 1, 2 }, first)
      local second = next_sample().costs
      assert.same({ { 3, 4 }, reuse }, { second, first == second })
    end
  end)

  for _, way in ipairs { "stack", "cost" } do
    it("lose their lines, and only those, to merge_lines, when added by " .. way, function()
      local builder = pk.builder()
      for line, thread in ipairs { "x", "x", "y" } do
        local where = { line = line, labels = { thread = thread } }
        builder[way](builder, way == "stack" and { "a" } or "a", line * 10, where)
      end
      local list = {}
      for sample in builder:finish():rewrite({ merge_lines = true }):samples() do
        list[#list + 1] = { sample.cost, sample.labels.thread, sample.line }
      end
      assert.same({ { 30, "x" }, { 30, "y" } }, list)
    end)
  end
end)
