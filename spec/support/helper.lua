--- What the specs share: the command, temporary files, and small profiles to ask questions of.

local pk = require "profkit"

local helper = { build = os.getenv "PROFKIT_BUILD" or "build" }

function helper.quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

function helper.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function helper.write(path, content)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(content))
  return path
end

--- Runs a shell command, and gives its output, its errors and its exit status. A sanitizer's
--- preloaded library is for profkit alone, whose wrapper brings it back.
function helper.shell(command)
  local errors = os.tmpname()
  local pipe = assert(io.popen(("unset LD_PRELOAD; (%s) 2>%s"):format(command, errors)))
  local output = pipe:read "a"
  local _, _, status = pipe:close()
  local said = helper.read(errors)
  os.remove(errors)
  return output, said, status
end

--- The profkit command with these arguments, as text for the shell.
function helper.command(...)
  local words = { helper.build .. "/profkit", ... }
  for i, word in ipairs(words) do
    words[i] = helper.quote(word)
  end
  return table.concat(words, " ")
end

function helper.profkit(...)
  return helper.shell(helper.command(...))
end

--- A new directory, for a `<close>` variable: `dir.path`, and `dir:file(name, content)`.
function helper.directory()
  local dir = { path = helper.shell("mktemp -d"):match "[^\n]*" }
  function dir.file(_, name, content)
    local path = dir.path .. "/" .. name
    if name:find "/" then
      helper.shell("mkdir -p " .. helper.quote(path:match "^(.*)/"))
    end
    return content and helper.write(path, content) or path
  end
  return setmetatable(dir, {
    __close = function()
      helper.shell("rm -rf " .. helper.quote(dir.path))
    end,
  })
end

--- A function that formats a command, runs it in `dir` and gives its output. It must succeed.
function helper.runner(dir)
  return function(format, ...)
    local command = format:format(...)
    local output, said, status = helper.shell(("cd %s && %s"):format(dir.path, command))
    assert(status == 0, ("%s failed: %s"):format(command, said))
    return output
  end
end

function helper.gzip(content)
  local dir <close> = helper.directory()
  return (helper.shell("gzip -c " .. dir:file("plain", content)))
end

--- A profile from a table of stacks: { ["main;parse"] = 3 }.
function helper.stacks(costs)
  local lines = {}
  for stack, cost in pairs(costs) do
    lines[#lines + 1] = stack .. " " .. cost
  end
  table.sort(lines)
  return assert(pk.parse(table.concat(lines, "\n") .. "\n", { parser = "folded" }))
end

--- The reverse of `stacks`.
function helper.folded(profile)
  local costs = {}
  for frames, cost in profile:stacks() do
    for i, frame in ipairs(frames) do
      frames[i] = frame.name
    end
    local stack = table.concat(frames, ";")
    costs[stack] = (costs[stack] or 0) + cost
  end
  return costs
end

--- Rows by name; with a field, just that field of each.
function helper.by_name(rows, field)
  local named = {}
  for _, row in ipairs(rows) do
    assert(named[row.name] == nil, "two rows are named " .. row.name)
    if field then
      named[row.name] = row[field]
    else
      named[row.name] = row
    end
  end
  return named
end

--- The self costs that are not 0, by the function's name.
function helper.self_costs(profile)
  local costs = {}
  for _, row in ipairs(profile:functions()) do
    costs[row.name] = row.self ~= 0 and row.self or nil
  end
  return costs
end

--- The names on the stack of a node, root first. `nodes` is from `p:columns "nodes"`.
function helper.stack_of(nodes, node)
  local names = {}
  while node do
    table.insert(names, 1, nodes.fn[node].name)
    node = nodes.parent[node]
  end
  return names
end

--- A report, and the list of its warnings.
function helper.report(profile, name, options)
  local warnings, given = {}, {}
  for key, value in pairs(options or {}) do
    given[key] = value
  end
  function given.warn(warning)
    warnings[#warnings + 1] = warning
  end
  return profile:report(name, given), warnings
end

--- Sets one of pk.limits, and gives the function that puts it back, for `finally`.
function helper.limit(name, value)
  local usual = pk.limits[name]
  pk.limits[name] = value
  return function()
    pk.limits[name] = usual
  end
end

function helper.assert_fits(report, width)
  for line in report:gmatch "[^\n]+" do
    assert(pk.text.width(line) <= width, line)
  end
end

--- The message of the error that a function must raise.
function helper.failure(action, ...)
  local succeeded, message = pcall(action, ...)
  assert(not succeeded, "expected an error")
  return message
end

return helper
