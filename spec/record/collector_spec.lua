local core = require "profkit.core"
local pk = require "profkit"
local recording = require "spec.support.recording"

local COLLECTOR = "(garbage collector)"

local function with_collector(mode, action)
  local before = collectgarbage(mode)
  collectgarbage()
  local finished, problem = pcall(action)
  collectgarbage(before)
  assert(finished, problem)
end

local function share(profile)
  return recording.sums(profile, "self")[COLLECTOR] / profile.total
end

--- Runs `action` for so many seconds of CPU time.
local function repeated(action, seconds)
  local finish = core.nanoseconds(true) + seconds * 1e9
  repeat
    action()
  until core.nanoseconds(true) > finish
end

for _, mode in ipairs { "sample", "trace" } do
  for _, kind in ipairs { "incremental", "generational" } do
    describe(("the %s collector, in the mode %s,"):format(kind, mode), function()
      local options = { mode = mode, clock = "cpu" }

      it("is under the function that set it off, with the finalizers", function()
        local function finalize()
          for _ = 1, 20000 do
          end
        end
        local finalized = { __gc = finalize }
        local function allocate()
          for _ = 1, 100 do
            setmetatable({ ("x"):rep(3000) }, finalized)
          end
        end
        with_collector(kind, function()
          local profile = pk.record(repeated, options, allocate, 0.15)
          assert.is_true(share(profile:focus "=allocate") > 0.6)
          assert.equal(0, #profile:callees("=" .. COLLECTOR))
        end)
      end)

      it("has nothing of a loop that fills a table, though a collection is due", function()
        with_collector(kind, function()
          local list = {}
          local function fill()
            for i = 1, 2000000 do
              list[#list + 1] = i
            end
          end
          assert.equal(0, share(pk.record(fill, options):focus "=fill"))
        end)
      end)

      it("has the time of collectgarbage", function()
        with_collector(kind, function()
          assert.is_true(share(pk.record(repeated, options, collectgarbage, 0.1)) > 0.8)
        end)
      end)
    end)
  end
end
