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

local function collecting(profile)
  return recording.sums(profile, "self")[COLLECTOR]
end

--- Runs `action` for so many seconds. A busy system would preempt it as it read the CPU clock.
local function repeated(action, seconds)
  local finish = core.nanoseconds(false) + seconds * 1e9
  repeat
    action()
  until core.nanoseconds(false) > finish
end

for _, mode in ipairs { "sample", "trace" } do
  for _, kind in ipairs { "incremental", "generational" } do
    describe(("the %s collector, in the mode %s,"):format(kind, mode), function()
      -- On a busy machine, the ticks of CPU time come late and in bunches.
      local options = { mode = mode, clock = "wall", rate = mode == "sample" and 1000 or nil }

      it("is under the function that set it off, with the finalizers", function()
        local finalizing = 0 -- nanoseconds
        local function finalize()
          local start = core.nanoseconds(false)
          recording.work(20)
          finalizing = finalizing + core.nanoseconds(false) - start
        end
        local function allocate()
          for _ = 1, 5 do
            local before = finalizing
            setmetatable({}, { __gc = finalize })
            repeat
              local _ = { before, before, before, before, before, before, before, before }
            until finalizing > before
          end
        end
        with_collector(kind, function()
          local profile = pk.record(allocate, options)
          assert.is_true(collecting(profile:focus "=allocate") > 0.8 * finalizing)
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
          assert.equal(0, collecting(pk.record(fill, options):focus "=fill"))
        end)
      end)

      it("has the time of collectgarbage", function()
        with_collector(kind, function()
          local profile = pk.record(repeated, options, collectgarbage, 0.2)
          assert.is_true(collecting(profile) > 0.8 * profile.total)
        end)
      end)
    end)
  end
end
