--- What the recorder's specs share. Work is measured out in CPU time, which a busy machine does
--- not stretch, and is compared only by wide margins.

local helper = require "spec.support.helper"

local recording = { MODES = { "trace", "sample", "alloc" } }

--- Keeps the processor busy.
function recording.work(milliseconds)
  local finish = os.clock() + milliseconds / 1000
  repeat
    for _ = 1, 20000 do
    end
  until os.clock() >= finish
end

--- One field of the functions of each name, added up.
function recording.sums(profile, field)
  local sums = setmetatable({}, {
    __index = function()
      return 0
    end,
  })
  for _, row in ipairs(profile:functions()) do
    sums[row.name] = sums[row.name] + row[field]
  end
  return sums
end

--- Calls by path: { ["main;parse"] = 3 }.
function recording.paths(profile)
  local calls = {}
  for sample in profile:samples { frames = true } do
    for i, frame in ipairs(sample.frames) do
      sample.frames[i] = frame.name
    end
    local path = table.concat(sample.frames, ";")
    calls[path] = sample.calls > 0 and (calls[path] or 0) + sample.calls or calls[path]
  end
  return calls
end

--- Self cost by line, in one file.
function recording.lines(profile, file)
  local costs = {}
  for sample in profile:samples() do
    if sample.file == file and sample.cost ~= 0 then
      costs[sample.line] = (costs[sample.line] or 0) + sample.cost
    end
  end
  return costs
end

--- Runs a script with a program of the build, such as "lua -l profkit.auto", in a directory.
function recording.run(dir, program, script, arguments, environment)
  dir:file("script.lua", script)
  local command = "cd %s && env %s %s/%s script.lua %s; exit $?"
  return helper.shell(
    command:format(
      dir.path,
      environment or "",
      helper.quote(helper.build),
      program,
      arguments or ""
    )
  )
end

return recording
