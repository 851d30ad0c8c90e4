--- The browser's `:`, which runs a line of Lua with the profile in `p`, and a comparison in `d`.

local Rows = require "profkit.output.rows"
local filter_steps = require "profkit.cli.filter_steps"
local is_profile = require("profkit.model.profile").is_profile
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local user_modules = require "profkit.cli.user_modules"
local util = require "profkit.base.util"

---The filters that lead from one profile to another, if flags can do the same. They are then listed,
---undone and printed like any others.
---@param before profkit.Profile
---@param after profkit.Profile
---@return profkit.FilterStep[]?
local function as_filters(before, after)
  local function outcome(profile)
    local figures = profile:columns "functions"
    local lists = { profile.sources, profile.filters, profile.matches }
    return pk.json.encode(lists) .. figures.self:bytes() .. figures.total:bytes()
  end
  local steps = {}
  local is_same = util.attempt(function()
    local replayed = before:use(after.metric)
    for i = #before.filters + 1, #after.filters do
      local name, argument = after.filters[i]:match "^(%S+) ?(.*)"
      table.insert(steps, { name = name, argument = argument ~= "" and argument or nil })
      replayed = filter_steps.apply(replayed, steps[#steps])
    end
    return outcome(replayed) == outcome(after) and replayed:sizes().nodes == after:sizes().nodes
  end)
  return is_same and steps or nil
end

---@param value any
---@return string
local function shown(value)
  if type(value) == "table" and not getmetatable(value) then
    return util.attempt(pk.json.encode, value) or tostring(value)
  end
  return value == pk.help and pk.help() or tostring(value)
end

---@param browser profkit.Browser
---@param code string?
return function(browser, code)
  if not code or code == "q" then
    browser.is_done = code == "q"
    return
  end
  browser.environment = browser.environment
    or setmetatable({ pk = pk, help = pk.help }, { __index = _G })
  local environment = browser.environment --[[@as table]]
  local session, printed = browser.session, {}
  local chunk, problem = load("return " .. code, "=input", "t", environment)
  if not chunk then
    chunk, problem = load(code, "=input", "t", environment)
  end
  if not chunk then
    error(problem, 0)
  end
  function environment.print(...)
    local values = table.pack(...)
    for i = 1, values.n do
      values[i] = shown(values[i])
    end
    table.insert(printed, table.concat(values, "  "))
  end
  ---Gives the code's value, or else the profile that it assigned to `p`.
  local function run(profile)
    environment.p, environment.d = profile, session.diff
    local value = chunk()
    return value == nil and environment.p ~= profile and environment.p or value
  end

  browser:selection()
  browser:need(nil)
  browser:busy "Running"
  user_modules.allow()
  local _ <close> = util.deferred(screen.invalidate) -- the code may write to the terminal
  local before = session.profile
  local value = run(before)
  if is_profile(value) then
    local function apply(profile)
      return profile == before and value or run(profile)
    end
    local steps = as_filters(before, value) or { { code = code, apply = apply } }
    session:add(steps, (session.metric or value.metric ~= before.metric) and value.metric or nil)
  elseif
    Rows.is_rows(value)
    or (type(value) == "table" and not getmetatable(value) and type(value[1]) == "table")
  then
    local rows = Rows.is_rows(value) and value or pk.rows(value)
    local function rows_of(profile)
      return profile == before and rows or run(profile)
    end
    browser:open { kind = "report", report = "top", options = {}, rows_of = rows_of, is_aside = true }
  elseif value ~= nil then
    environment.print(value)
  end
  local text = table.concat(printed, "\n")
  if text:find "\n" or #text > screen.width then
    browser:open_text(text)
  else
    browser.message = text
  end
end
