--- Small runs for the specs of `diff` and `check`, and a check's verdict in a few words.

local pk = require "profkit"

local comparing = { TIMED = { name = "time", unit = "ms" } }

--- A run in which each entry is { cost, frames... }; a frame is a name or a function's record.
--- Without a metric the costs are exact.
function comparing.run_of_frames(entries, metric)
  local b = pk.builder { metrics = { metric or { name = "Ir" } } }
  for _, entry in ipairs(entries) do
    local frames = {}
    for i = 2, #entry do
      frames[i - 1] = type(entry[i]) == "table" and b:fn(entry[i]) or entry[i]
    end
    b:stack(frames, entry[1])
  end
  return (assert(b:finish()))
end

--- A run from costs by folded stack, each multiplied by what `speed` gives.
function comparing.run(stacks, metric, speed)
  local lines, entries = {}, {}
  for line in pairs(stacks) do
    table.insert(lines, line)
  end
  table.sort(lines)
  for i, line in ipairs(lines) do
    entries[i] = { stacks[line] * (speed and speed() or 1) }
    for frame in line:gmatch "[^;]+" do
      table.insert(entries[i], frame)
    end
  end
  return comparing.run_of_frames(entries, metric)
end

--- The verdict at 2%, and who is blamed for what.
function comparing.judged(base, new, options)
  options = options or {}
  options.base, options.new, options.max_increase = base, new, options.max_increase or 2
  local outcome = select(4, pk.check(options))
  local words = { outcome.verdict }
  for _, reason in ipairs(outcome.reasons) do
    table.insert(words, reason.kind .. (reason.name and " " .. reason.name or ""))
  end
  return table.concat(words, ", "), outcome
end

return comparing
