--- Writes large files in the formats that make-inputs.py lacks, and that are not recorded here.

local FUNCTIONS = 4000

--- By format, a function that writes about `size` bytes through `out(format, ...)`, which gives the
--- bytes so far. It returns the total of the first metric shown. Random numbers are seeded.
local write = {}

--- One of the few functions that this one calls.
local function callee_of(fn)
  return (fn * 7 + math.random(3)) % FUNCTIONS + 1
end

--- The numbers of the functions on a stack, root first.
local function random_stack()
  local stack = { math.random(8) }
  for i = 2, math.random(5, 30) do
    stack[i] = callee_of(stack[i - 1])
  end
  return stack
end

--- A random tree of so many nodes in preorder, each with `fn`, `depth`, `children` and `total`.
local function random_tree(count)
  local nodes = {}
  local function grow(fn, depth, size)
    local node =
      { fn = fn, depth = depth, children = 0, total = size == 1 and math.random(99) or 0 }
    nodes[#nodes + 1], size = node, size - 1
    while size > 0 do
      local part = math.random(size)
      node.total = node.total + grow(callee_of(fn), depth + 1, part)
      node.children, size = node.children + 1, size - part
    end
    return node.total
  end
  grow(1, 0, count)
  return nodes
end

function write.massif(out, size)
  local SNAPSHOTS, PEAK = 10, 7
  out "desc: --threshold=0\ncmd: ./server\ntime_unit: i\n"
  local tree = random_tree(size // SNAPSHOTS // 68)
  for snapshot = 0, SNAPSHOTS - 1 do
    local scale = snapshot == PEAK and 16 or 8
    out("#-----------\nsnapshot=%d\n#-----------\ntime=%d\n", snapshot, snapshot * 1000)
    out("mem_heap_B=%d\nmem_heap_extra_B=0\nmem_stacks_B=0\n", tree[1].total * scale)
    out("heap_tree=%s\n", snapshot == PEAK and "peak" or "detailed")
    for _, node in ipairs(tree) do
      out("%sn%d: %d ", (" "):rep(node.depth), node.children, node.total * scale)
      if node.depth == 0 then
        out "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n"
      else
        out("0x%X: app::step_%d(int) (server.cpp:%d)\n", 0x400000 + 64 * node.fn, node.fn, node.fn)
      end
    end
  end
  return tree[1].total * 16
end

function write.stacks(out, size)
  local total = 0
  out "Attaching 1 probe...\n\n"
  repeat
    local stack, count = random_stack(), math.random(99)
    out "@cpu[\n"
    for i = #stack, 1, -1 do
      out("    app::step_%d(int)+%d\n", stack[i], 16 * math.random(4))
    end
    total = total + count
  until out(", worker %d]: %d\n", math.random(8), count) >= size
  return total
end

function write.sample(out, size)
  local total = 0
  out "Analysis of sampling server (pid 7) every 1 millisecond\n\nCall graph:\n"
  for thread = 1, 8 do
    for _, node in ipairs(random_tree(size // 8 // 96)) do
      out("    %s%d ", ("+ "):rep(node.depth), node.total)
      if node.depth == 0 then
        out("Thread_%d\n", thread)
        total = total + node.total
      else
        local frame = "app::step_%d(int)  (in server) + 16  [0x%x]  server.cpp:%d\n"
        out(frame, node.fn, 0x400000 + 64 * node.fn, node.fn)
      end
    end
  end
  out "\nTotal number in stack (recursive counted multiple, when >=5):\n"
  return total
end

local function call_frame(fn)
  local frame = '{"functionName":"step%d","scriptId":7,"url":"file:///srv/app.js","lineNumber":%d}'
  return frame:format(fn, fn)
end

function write.heapprofile(out, size)
  local tree, depth = random_tree(size // 130), -1
  out '{"head":'
  for id, node in ipairs(tree) do
    out(("]}"):rep(depth - node.depth + 1) .. (node.depth <= depth and "," or ""))
    local own = node.children == 0 and node.total or 0
    out('{"callFrame":%s,"selfSize":%d,"id":%d,"children":[', call_frame(node.fn), own, id)
    depth = node.depth
  end
  out(("]}"):rep(depth + 1) .. ',"samples":[]}')
  return tree[1].total
end

--- As Chrome saves it: V8's samples in chunks of 100, among spans.
function write.trace(out, size)
  local EVENT = ',\n{"ph":"%s","name":"%s","pid":1,"tid":2,"id":"0x1","ts":%d,'
  local nodes, now = 0, 0
  out '{"traceEvents":[{"ph":"P","name":"Profile","pid":1,"tid":2,"id":"0x1","ts":0}'
  repeat
    for _ = 1, 20 do
      out(EVENT .. '"dur":90,"cat":"devtools.timeline"}', "X", "RunTask", now)
      now = now + 500
    end
    out(EVENT .. '"args":{"data":{"cpuProfile":{"nodes":[', "P", "ProfileChunk", now)
    for depth, fn in ipairs(random_stack()) do
      local parent = depth > 1 and ('"parent":%d,'):format(nodes) or ""
      nodes = nodes + 1
      out('%s{"id":%d,%s"callFrame":%s}', depth > 1 and "," or "", nodes, parent, call_frame(fn))
    end
    local samples = {}
    for i = 1, 100 do
      samples[i] = math.random(nodes)
    end
    out('],"samples":[%s]},', table.concat(samples, ","))
  until out('"timeDeltas":[%s100]}}}', ("100,"):rep(99)) >= size
  out "]}"
  return now - 100
end

--- Also a trace, with its samples and stacks beside the events.
function write.hermes(out, size)
  local SAMPLE = '%s{"cpu":"-1","name":"","ts":"%d","pid":1,"tid":"2","weight":"1","sf":%d}'
  local tree, now, parents = random_tree(size // 400), -100, {}
  out '{"traceEvents":[],"stackFrames":{'
  for id, node in ipairs(tree) do
    parents[node.depth + 1] = (',"parent":%d'):format(id)
    out('%s"%d":{"funcLine":"%d",', id > 1 and "," or "", id, node.fn)
    out('"name":"step%d(app.js:%d:9)"%s}', node.fn, node.fn + 1, parents[node.depth] or "")
  end
  out '},"samples":['
  repeat
    now = now + 100
  until out(SAMPLE, now > 0 and "," or "", now, math.random(#tree)) >= size
  out "]}"
  return now
end

--- Writes about `size` bytes, and gives the total.
---@param format string
---@param path string
---@param size integer
---@return integer
return function(format, path, size)
  local file <close> = assert(io.open(path, "wb"))
  local written = 0
  math.randomseed(1)
  return write[format](function(text, ...)
    text = ... and text:format(...) or text
    assert(file:write(text))
    written = written + #text
    return written
  end, size)
end
