--- Simulates the versions of a sampled program, with about 1,000 samples a run. `hot` has 8% of the cost,
--- and 39 other functions have Zipf-like shares of the rest. The machine's speed varies by 5% between
--- runs, and each function by another 5%.

local pk = require "profkit"

local OTHERS, SAMPLES, SHARE, NOISE = 39, 1000, 0.08, 0.05

local simulated = {}

local function lognormal(deviation)
  local normal = math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
  return math.exp(deviation * normal)
end

local function poisson(mean)
  local count, product, limit = 0, math.random(), math.exp(-mean)
  while product > limit do
    count, product = count + 1, product * math.random()
  end
  return count
end

local harmonic = 0
for f = 1, OTHERS do
  harmonic = harmonic + 1 / f
end

--- A run in which `hot` costs `factor` times its usual.
function simulated.run(factor, speed)
  local b = pk.builder { metrics = { { name = "samples", kind = "sampled", period = 1 } } }
  speed = (speed or 1) * lognormal(NOISE)
  local function add(stack, share)
    b:stack(stack, poisson(SAMPLES * share * speed * lognormal(NOISE)))
  end
  add({ "main", "part0", "hot" }, SHARE * factor)
  for f = 1, OTHERS do
    add({ "main", "part" .. f % 4, "f" .. f }, (1 - SHARE) / harmonic / f)
  end
  return assert(b:finish())
end

--- Over `trials` histories of 20 versions, the shares in which the change to `hot` is `found` (a step at
--- its very version), and in which there is a `false_alarm`: a row for another function, or for the
--- total when nothing changed. `hot` grows by `growth` in a random version, or with `drifts` over all.
--- With `version_noise` the machine's speed also varies between versions.
function simulated.rates(settings)
  math.randomseed(2024)
  local found, false_alarms = 0, 0
  for _ = 1, settings.trials do
    local versions, at = {}, math.random(2, 20)
    for place = 1, 20 do
      local part = settings.drifts and (place - 1) / 19 or place >= at and 1 or 0
      local speed = lognormal(settings.version_noise or 0)
      versions[place] = {}
      for run = 1, settings.runs do
        versions[place][run] = simulated.run(1 + settings.growth * part, speed)
      end
    end
    local is_found, is_false = false, false
    for _, row in ipairs(assert(pk.trend(versions))) do
      if settings.growth == 0 or (row.name ~= "hot" and row.cost ~= "total") then
        is_false = true
      elseif row.name == "hot" and settings.drifts then
        is_found = is_found or row.kind == "drift"
      elseif row.name == "hot" then
        is_found = is_found or (row.kind == "step" and row.version == at)
      end
    end
    found, false_alarms = found + (is_found and 1 or 0), false_alarms + (is_false and 1 or 0)
  end
  return { found = found / settings.trials, false_alarm = false_alarms / settings.trials }
end

return simulated
