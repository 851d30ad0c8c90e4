--- Shares the spec files among two processes, and ends with their counts added up.
--- Its arguments are files, directories, and options of busted in the form --NAME=VALUE.

local helper = require "spec.support.helper"

local PROCESSES = 2

local options, roots = {}, {}
for _, word in ipairs(arg) do
  table.insert(word:find "^%-" and options or roots, helper.quote(word))
end
local find = "find %s -type f -name '*_spec.lua'"
local found, problem = helper.shell(find:format(roots[1] and table.concat(roots, " ") or "spec"))
assert(problem == "", problem)
local files = {}
for path in found:gmatch "[^\n]+" do
  files[#files + 1] = helper.quote(path)
end
table.sort(files)

local pipes = {}
for process = 1, math.min(PROCESSES, #files) do
  local words =
    { helper.quote(helper.build .. "/lua"), "spec/support/run.lua", table.unpack(options) }
  for i = process, #files, PROCESSES do
    words[#words + 1] = files[i]
  end
  pipes[process] = assert(io.popen("unset LD_PRELOAD; " .. table.concat(words, " ")))
end

local passed, failed = 0, 0
for _, pipe in ipairs(pipes) do
  local failed_before = failed
  for line in pipe:lines() do
    local passes, failures = line:match "^(%d+) passed, (%d+) failed$"
    if passes then
      passed, failed = passed + tonumber(passes), failed + tonumber(failures)
    else
      print(line)
    end
  end
  local succeeded, how, status = pipe:close()
  if not succeeded and failed == failed_before then -- a crash, or a leak found at exit
    print(("A process of specs ended with %s %d."):format(how, status))
    failed = failed + 1
  end
end
print(("%d passed, %d failed"):format(passed, failed))
os.exit(passed > 0 and failed == 0)
