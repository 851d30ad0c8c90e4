--- Writes the pages of seeded random profiles into a directory, and prints as JSON what the Lua
--- interface says about each under some chains of filters. parity.test.js asks the pages the same.

local pk = require "profkit"

local directory, rounds = arg[1], tonumber(arg[2])
local random = math.random

local function one_of(list)
  return list[random(#list)]
end

local NAMES = { "main", "parse", "lex", "a && b", "walk", "walk", "emit.x", "bad\xff" }
local FILES = { "src/a.c", "src/lib/b.c", "src/lib/c-d.c", "./top.c" }
local THREADS = { "ui", "pool 1", "pool 2", "a || b" }
-- stylua: ignore
local SELECTORS = {
  "=walk", "a", "=main", "=lex || =parse", "file=lib/", "file~^src/lib/", "=walk && file~a%.c$",
  "name~^[l-p]%a+$", "name~^a %&%& b$", "module=one", "name~^%l-%.[^y]", "=absent", "name~^bad.+$",
}
local CONDITIONS = {
  "thread=ui",
  "thread~^pool",
  "thread=ui || thread=pool 2",
  "thread~^a %|%| b$",
  "kind=x && thread~%d",
}

local function random_profile(traits)
  local builder = pk.builder {
    metrics = { { name = "time", unit = "ns" }, { name = "bytes", unit = "bytes" } },
    counted = traits.counted or nil,
  }
  local functions, time = {}, 0
  for i, name in ipairs(NAMES) do
    local file = i ~= 3 and FILES[i % #FILES + 1] or nil
    functions[i] = builder:fn { name = name, file = file, module = i % 2 == 0 and "one.so" or nil }
  end
  for _ = 1, random(1, 60) do
    local frames = {}
    for depth = 1, random(7) do
      local line = traits.lines and random(3) > 1 and random(4) or nil
      frames[depth] = builder:at(one_of(functions), line, random(8) == 1 and FILES[1] or nil)
    end
    local labels = random(5) > 1 and { thread = one_of(THREADS), kind = one_of { "x", "y" } } or nil
    local costs = { random(traits.signed and -20 or 0, 50), random(0, 3) * 2 ^ 33 / traits.divisor }
    for _ = 1, random(3) do
      local detail = { labels = labels, calls = traits.counted and random(0, 5) or nil }
      detail.line = traits.lines and random(2) == 1 and random(4) or nil
      detail.file = detail.line and random(3) == 1 and one_of(FILES) or nil
      -- A power of two as the duration keeps every share exact, so that both sides round alike.
      detail.time, detail.duration = time, traits.spans and 1 << random(0, 7) or nil
      time = time + random(0, 100)
      builder:stack(frames, costs, detail)
    end
  end
  return assert(builder:finish())
end

local function random_filter(profile)
  local kind = random(10)
  if kind == 1 then
    return { name = "fold-recursion", argument = "" }
  elseif kind == 2 then
    return { name = "where-label", argument = one_of(CONDITIONS) }
  elseif kind <= 4 and profile.duration then
    local from = random(0, profile.duration // 2)
    local ranges = { ("%dns..%dns"):format(from, from + random(0, 3000)), "20%..", "..1.5us" }
    return { name = "between", argument = one_of(ranges) }
  end
  local name = one_of { "focus", "from", "hide", "ignore", "prune", "only" }
  return { name = name, argument = one_of(SELECTORS) }
end

local function key(fn)
  return pk.text.printable(fn.name) .. " " .. (fn.file or "")
end

local function figures(row)
  return { row.self or false, row.total or false, row.calls or false, row.primitive_calls or false }
end

local function answers(profile)
  local said = { total = { profile.total }, marks = { profile.self_estimated and 1 or 0 } }
  local nodes, arcs = profile:graph()
  for _, node in ipairs(nodes) do
    said["function " .. key(node)] = figures(node)
    said["estimate " .. key(node)] = { node.estimated and 1 or 0 }
  end
  for _, arc in ipairs(arcs) do
    local pair = key(arc.caller) .. " > " .. key(arc.callee)
    said["caller " .. pair], said["callee " .. pair] = figures(arc), figures(arc)
  end
  for _, calls in ipairs { false, true } do
    local lines = profile:columns("lines", { calls = calls })
    for i = 1, lines.count do
      local callee = calls and key(lines.callee[i]) or ""
      if lines.file[i] and (lines.self[i] ~= 0 or lines.total[i] ~= 0) then
        local place = ("line %s %s:%d %s"):format(
          key(lines.fn[i]),
          lines.file[i],
          lines.line[i],
          callee
        )
        said[place] = { lines.self[i], lines.total[i], lines.calls[i] or false }
      end
    end
  end
  for _, row in ipairs(profile:tree { by = "path" }) do
    if row.kind ~= "function" then
      said["place " .. row.path] = { row.self }
    end
  end
  local threads = {}
  for sample in profile:samples() do
    local thread = sample.labels.thread or ""
    threads[thread] = (threads[thread] or 0) + sample.cost
  end
  for thread, cost in pairs(threads) do
    said["thread " .. thread] = cost ~= 0 and { cost } or nil
  end
  return said
end

--- The frames in order, as links into a page number them.
local function frames(profile, inverted)
  local outline, list = profile:outline { threshold = 1e-100, inverted = inverted }, {}
  for i = 1, profile.total ~= 0 and outline.count or 0 do
    list[i] = ("%d %s %d"):format(
      outline.depth[i],
      pk.text.printable(outline.fn[i].name),
      outline.total[i]
    )
  end
  return list
end

local function as_graph(profile)
  local builder = pk.builder { metrics = profile.metrics }
  local nodes, arcs = profile:graph { metrics = { "time", "bytes" } }
  for _, node in ipairs(nodes) do
    builder:cost(builder:fn(node.fn), { node.metrics.time.self, node.metrics.bytes.self })
  end
  for _, arc in ipairs(arcs) do
    builder:call(builder:fn(arc.caller.fn), builder:fn(arc.callee.fn), { calls = random(5) })
  end
  return assert(builder:finish())
end

local cases = {}
for seed = 1, rounds do
  math.randomseed(seed)
  local is_graph = seed % 7 == 0
  local traits = {
    counted = seed % 2 == 0,
    lines = seed % 3 > 0,
    spans = seed % 4 > 1,
    signed = seed % 5 == 0 and not is_graph,
    divisor = seed % 6 == 0 and 2 ^ 35 or 1,
  }
  local profile = random_profile(traits)
  profile = is_graph and as_graph(profile) or profile
  local page = ("%s/%d.html"):format(directory, seed)
  assert(profile:write(page, { no_call_graph = true, source = directory }))
  for length = 0, 7 do
    local metric, filters = random(2), {}
    local result = profile:use(profile.metrics[metric].name)
    if is_graph and length > 0 then
      -- As the command does, the page estimates stacks for one metric: no other adds empty paths.
      result = result:rewrite { metric = { name = result.metric, unit = result.unit } }
    end
    for i = 1, length == 0 and 0 or length % 4 + 1 do
      local filter = random_filter(profile)
      -- The command keeps a graph's measurements for a label, and the page does not.
      filter = is_graph and filter.name == "where-label" and { name = "focus", argument = "a" }
        or filter
      local method = result[(filter.name:gsub("-", "_"))]
      filters[i], result = filter, method(result, filter.argument ~= "" and filter.argument or nil)
    end
    local case = { seed = seed, metric = metric - 1, filters = filters, answers = answers(result) }
    if metric == 1 and not (traits.signed or is_graph) then
      case.frames = { frames(result, false), frames(result, true) }
    end
    table.insert(cases, case)
  end
end
print(pk.json.encode(cases))
