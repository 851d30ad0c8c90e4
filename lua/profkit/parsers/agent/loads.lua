--- Nests Neovim's loads by their times, and charges each moment to the innermost.

local loads = {}

---The plugin that a file belongs to, and its path within that.
---@param directories table<string, string>
---@param path string
---@return string? module
---@return string path
function loads.locate(directories, path)
  local directory = path:match "^(.*)[/\\]"
  while directory and not directories[directory] do
    directory = directory:match "^(.*)[/\\]"
  end
  local rest = directory and path:sub(#directory + 2) or path
  -- Packages lie within a directory of 'runtimepath', and may be used before they are on it.
  local package, within = ("/" .. rest):match "/pack/[^/]+/%a+/([^/]+)/(.*)"
  return package or directories[directory], within or rest
end

---@param builder profkit.Builder
---@param file profkit.AgentFile
function loads.add(builder, file)
  local wall = builder:metric { name = "wall", unit = "ns" }
  table.sort(file.loads, function(a, b)
    if a.time ~= b.time then
      return a.time < b.time
    end
    return a.duration > b.duration
  end)
  local open, now = {}, 0
  local function charge_until(time)
    if open[1] and time > now then
      local cost = { [wall] = time * 1000 - now * 1000 }
      builder:samples {
        node = open[#open].node,
        cost = cost,
        time = now,
        duration = time - now,
        unit = "us",
      }
    end
    now = math.max(now, time)
  end
  local function close_before(time)
    while open[1] and open[#open].ending < time do
      charge_until(open[#open].ending)
      table.remove(open)
    end
  end
  for _, load in ipairs(file.loads) do
    -- By its middle, as times from --startuptime may be some microseconds out.
    close_before(load.time + load.duration / 2)
    charge_until(load.time)
    local module, path = loads.locate(file.directories, load.file)
    local has_file, parent = load.file ~= "", open[#open]
    local node = builder:node(
      parent and parent.node,
      builder:fn {
        name = load.name ~= "" and load.name or path,
        file = has_file and load.file or nil,
        module = module or has_file and load.file or "(host)",
      }
    )
    builder:spans { node = node, time = load.time, duration = load.duration, unit = "us" }
    table.insert(open, { node = node, ending = load.time + load.duration })
  end
  close_before(math.huge)
end

return loads
