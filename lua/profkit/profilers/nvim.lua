--- Neovim, with the agent started before the user's configuration.
---
--- No event tells the agent of a file that an autocommand sources, such as an ftplugin. The log of
--- --startuptime has those, so they are added from it.

local pk = require "profkit"

local START = [[
local directory = debug.getinfo(1, "S").source:match "^@(.*)/"
dofile(directory .. "/agent.lua").start { output = directory .. "/profile", rate = %d, loads = true }
]]
local MAX_RATE = 1000
local SLACK = 200 -- microseconds by which the two clocks may disagree

---@param path string
---@return string
local function read(path)
  local file <close> = pk.system.inspect(path) == "file" and io.open(path, "rb") or nil
  return file and file:read "a" or ""
end

---The log that the user has asked for, as Neovim writes only one.
---@param command string[]
---@return string?
local function users_log(command)
  for i, word in ipairs(command) do
    if word == "--startuptime" then
      return command[i + 1]
    end
  end
end

---The files that the last start-up in a log sourced, escaped as the agent does, with times in microseconds.
---@param log string
---@return { file: string, ending: number, duration: number }[]
local function sourced_files(log)
  local files, is_new = {}, false
  for line in log:gmatch "[^\r\n]+" do
    local ending, duration, file = line:match "^([%d.]+) +([%d.]+) +[%d.]+: sourcing (.*)"
    is_new = is_new or line:find "NVIM STARTING" ~= nil
    if file and tonumber(ending) and tonumber(duration) and pk.system.inspect(file) == "file" then
      files, is_new = is_new and {} or files, false
      file = file:gsub('[%c"\\]', function(character)
        return ("\\%03d"):format(character:byte())
      end)
      table.insert(files, { file = file, ending = ending * 1e3, duration = duration * 1e3 })
    end
  end
  return files
end

---Records for the files of a log that the agent lacks. Those that both have relate their clocks.
---@param text string the agent's file; a profile of it would count time from its first event
---@param logged { file: string, ending: number, duration: number }[]
---@return string
local function missing_loads(text, logged)
  local seen, offsets, count = {}, {}, {}
  for duration, start, file in text:gmatch '\nload (%d+) (%d+) "[^"]*" "([^"]*)"' do
    seen[file] = seen[file] or {}
    table.insert(seen[file], { tonumber(start), start + duration })
  end
  for _, entry in ipairs(logged) do
    count[entry.file] = (count[entry.file] or 0) + 1
  end
  for _, entry in ipairs(logged) do
    if count[entry.file] == 1 and #(seen[entry.file] or {}) == 1 then
      table.insert(offsets, seen[entry.file][1][2] - entry.ending)
    end
  end
  table.sort(offsets)
  local offset, records = offsets[(#offsets + 3) // 4], {} -- the agent hears of an end a little late
  for _, entry in ipairs(offset and logged or {}) do
    local start = entry.ending + offset - entry.duration
    local middle, is_known = start + entry.duration / 2, start < 0
    for _, span in ipairs(seen[entry.file] or {}) do
      is_known = is_known or span[1] - SLACK <= middle and middle <= span[2] + SLACK
    end
    if not is_known then
      table.insert(records, ('load %.0f %.0f "" "%s"\n'):format(entry.duration, start, entry.file))
    end
  end
  return table.concat(records)
end

---@type profkit.Profiler
return {
  about = "Neovim: each require and sourced file, and samples of Lua",
  measures = { "cpu", "wall" },
  refused = "it needs Neovim 0.7 or later",
  rate = 250,
  files = "^profile$",
  serves = function(program)
    return program.name == "nvim" or program.name:lower():find "^nvim.*%.appimage$"
  end,
  plan = function(run)
    if run.command[1]:match "[^/]*$" ~= run.program.name then
      return nil, "Neovim is recorded only as a plain command, with no shell syntax around it"
    elseif run.rate > MAX_RATE then
      error(("for Neovim, --rate is at most %d"):format(MAX_RATE), 0)
    end
    local start = ("lua dofile(%q)"):format(run.directory .. "/start.lua")
    local command = { run.command[1], "--cmd", start }
    if not users_log(run.command) then
      table.move({ "--startuptime", run.directory .. "/log" }, 1, 2, #command + 1, command)
    end
    return {
      command = table.move(run.command, 2, #run.command, #command + 1, command),
      write = { ["agent.lua"] = pk.agent(), ["start.lua"] = START:format(math.ceil(run.rate)) },
    }
  end,
  finish = function(_, run)
    local text = read(run.directory .. "/profile"):match "^.*\n" or ""
    local logged = sourced_files(read(users_log(run.command) or run.directory .. "/log"))
    local profile = assert(pk.parse(text .. missing_loads(text, logged), { parser = "agent" }))
    if profile.has_spans and profile:use("cpu").total > 2 * profile.total then
      return profile:with_warning "this shows loading, but most time was spent later; --metric cpu shows that"
    end
    return profile
  end,
}
