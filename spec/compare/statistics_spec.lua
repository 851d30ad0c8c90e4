local comparing = require "spec.support.comparing"
local pk = require "profkit"
local statistics = require "profkit.compare.statistics"

local TIMED = comparing.TIMED
local run = comparing.run
local run_of_frames = comparing.run_of_frames

describe("rounding", function()
  it("is not noise between runs", function()
    local a, b = run_of_frames { { 0.1 + 0.2, "f" } }, run_of_frames { { 0.3, "f" } }
    local row = pk.diff({ a, b }, { b, a }):rows()[1]
    assert.same({ 0, 0, 0 }, { row.change, row.low, row.high })
  end)
end)

describe("Student's t", function()
  it("agrees with the printed tables", function()
    for _, case in ipairs {
      { 12.706, 1, 0.05 },
      { 9.925, 2, 0.01 },
      { 2.571, 5, 0.05 },
      { 5.041, 8, 0.001 },
      { 2.042, 30, 0.05 },
    } do
      assert.near(case[3], statistics.tail(case[1], case[2]), case[3] / 500)
    end
  end)
end)

describe("the statistics", function()
  it("have the critical values of the printed tables, or a little more", function()
    for _, case in ipairs { { 63.657, 1 }, { 4.604, 4 }, { 3.169, 10 }, { 2.576, math.huge } } do
      local ratio = statistics.critical(0.01, case[2]) / case[1]
      assert.is_true(ratio >= 1 and ratio < 1.1)
    end
  end)

  it("have the medians of chi-squared", function()
    for freedom, median in pairs { [2] = 1.386, [4] = 3.357, [10] = 9.342 } do
      assert.near(median / freedom, statistics.median_variance(freedom), 0.01)
    end
  end)

  it("give the total Student's interval for the logarithms", function()
    -- The logarithms are 0, 0.1, 0.2 and 1, 1.1, 1.2: s is 0.1, with 4 degrees of freedom.
    local sides = { {}, {} }
    for i = 0, 5 do
      table.insert(sides[i // 3 + 1], run({ f = 1000 * math.exp(i // 3 + i % 3 / 10) }, TIMED))
    end
    local total = pk.diff(sides[1], sides[2]).total
    local margin = 4.604 * 0.1 * math.sqrt(2 / 3)
    assert.near(1 - margin, math.log(1 + total.low / total.base), 0.01)
    assert.near(1 + margin, math.log(1 + total.high / total.base), 0.01)
  end)

  it("give one run a side Poisson's interval", function()
    -- The root of a count has the variance 1/4, so two roots differ at 1% by 2.576 * sqrt(1/2).
    local SAMPLED = { name = "n", kind = "sampled", period = 1 }
    local total = pk.diff(run({ f = 400 }, SAMPLED), run({ f = 900 }, SAMPLED)).total
    assert.near(30 - 2.576 * math.sqrt(0.5), math.sqrt(400 + total.low), 0.04)
  end)
end)
