--- Times the two sides of cases in turn, and makes a row of each.

local helper = require "spec.support.helper"
local pk = require "profkit"

local measure = {}

---@class bench.Run
---@field seconds number wall time
---@field megabytes? number peak memory

--- Two commands for the shell, and how they may compare. In a command, `{NAME}` is an input's path.
---@class bench.Case
---@field name string
---@field ours string
---@field other? string without it, `ours` times two steps itself and prints their seconds, the other's first
---@field against string what the table calls the other side
---@field lead? number the least that the other's time over ours may be
---@field time? number the most that our time over the other's may be
---@field memory? number the most that our peak memory over the other's may be
---@field free_seconds? number any time up to this meets the target
---@field free_megabytes? number any memory up to this meets the target
---@field repeats? integer multiplies the pairs, for commands that are over in an instant
---@field check? fun(ours: string, other: string) raises if the files that the sides printed to are wrong

---@param list number[]
---@return number
function measure.median(list)
  table.sort(list)
  return (list[(#list + 1) // 2] + list[#list // 2 + 1]) / 2
end

--- Runs a command that must succeed: its output, and its errors. This checkout's Lua path is not
--- passed on, so that the release cannot find today's modules.
---@param command string
---@return string, string
function measure.shell(command)
  local output, said, status = helper.shell("unset LUA_PATH_5_4 LUA_CPATH_5_4; " .. command)
  if status ~= 0 then
    error(("%s failed: %s"):format(command, said), 0)
  end
  return output, said
end

---@param command string
---@param output string the file that it prints to
---@return bench.Run
local function run(command, output)
  os.remove(output)
  local started = pk.system.now()
  local _, said = measure.shell(("/usr/bin/time -f '\\n%%M' %s >%s"):format(command, output))
  return { seconds = pk.system.now() - started, megabytes = said:match "(%d+)%s*$" * 1024 / 1e6 }
end

---@param runs bench.Run[]
---@return number seconds the median
---@return number? megabytes the most
local function summarize(runs)
  local seconds, peak = {}, nil
  for i, one in ipairs(runs) do
    seconds[i], peak = one.seconds, one.megabytes and math.max(peak or 0, one.megabytes)
  end
  return measure.median(seconds), peak
end

local function marked(text, misses)
  return misses and text .. " MISSED" or text
end

---@param case bench.Case
---@param ours bench.Run[]
---@param others bench.Run[]
---@return table<string, string>
local function row_of(case, ours, others)
  local ratios = {}
  for i = 1, #ours do
    ratios[i] = ours[i].seconds / others[i].seconds
  end
  local ratio = measure.median(ratios)
  local seconds, peak = summarize(ours)
  local its_seconds, its_peak = summarize(others)
  local is_slow = ratio > (case.time or 1 / case.lead) and seconds > (case.free_seconds or 0)
  local is_large = case.memory and peak > math.max(case.memory * its_peak, case.free_megabytes or 0)
  return {
    case = case.name,
    seconds = ("%.3f"):format(seconds),
    MB = peak and marked(("%.0f"):format(peak), is_large),
    against = case.against,
    ["its seconds"] = ("%.3f"):format(its_seconds),
    ["its MB"] = its_peak and ("%.0f"):format(its_peak),
    [case.lead and "lead" or "ratio"] = marked(
      ("%.2f"):format(case.lead and 1 / ratio or ratio),
      is_slow
    ),
    target = ("%g"):format(case.lead or case.time),
  }
end

--- Measures cases that have the same other side. They share its runs: each round is that side, and
--- then ours of each case. A case that fails or is wrong gets no figures, and the rest go on.
---@param cases bench.Case[]
---@param rounds integer
---@return table<string, string>[] rows
function measure.side_by_side(cases, rounds)
  local dir <close> = helper.directory()
  local our_output, other_output = dir:file "ours", dir:file "other"
  local ours, others, failures, rows = {}, {}, {}, {}
  for round = 1, rounds * (cases[1].repeats or 1) do
    local other
    for i, case in ipairs(cases) do
      ours[i], others[i] = ours[i] or {}, others[i] or {}
      failures[i] = failures[i]
        or select(
          2,
          pcall(function()
            other = other or case.other and run(case.other, other_output)
            ours[i][round], others[i][round] = run(case.ours, our_output), other
            if not case.other then
              local first, second = helper.read(our_output):match "(%S+)%s+(%S+)"
              others[i][round], ours[i][round] =
                { seconds = tonumber(first) }, { seconds = tonumber(second) }
            end
            if round == 1 and case.check then
              case.check(our_output, other_output)
            end
          end)
        )
    end
  end
  for i, case in ipairs(cases) do
    rows[i] = failures[i] and { case = case.name, failure = tostring(failures[i]) }
      or row_of(case, ours[i], others[i])
  end
  return rows
end

--- Prints records as a Markdown table with these columns.
---@param list table[]
---@param columns string[]
function measure.print(list, columns)
  io.write(pk.rows(list, { columns = columns }):render "markdown")
  io.flush()
end

return measure
