--- What the keys do in every view, and the help that lists them.

local command = require "profkit.cli.browse.command"
local dialogs = require "profkit.cli.browse.dialogs"
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

local HELP = [[
Move    arrows or j k, Space and b by pages, g and G to the ends, or the mouse
        Enter goes into the selection, and Escape comes back
Views   1 functions, with callers and callees (Tab)    2 3 call tree, inverted
        4 flame graph      5 source of the selected function
        6 or a   its instructions; Tab goes to the next hottest
        7 threads over time; Enter at each end of a range keeps it
        8 single calls     9 the comparison     r any other report
Find    / searches, n and N go to the next and the previous match
        o sorts            m switches metric    l picks a thread or a label
Filter  F focuses: keeps the stacks through the selected function
        I ignores them     R makes it the root
        H hides it, and charges its callers     P prunes what it calls
        & takes any filter, such as: hide module=libc
        u undoes the last filter                U lists them, to undo any
More    : runs Lua on p. A profile is browsed, and rows become a view
        v opens $EDITOR at the line             s saves the profile or view
        i shows warnings, notes and the selection in full
        q quits, and prints the command for what was on the screen]]

---@param name string of a filter that takes a selector
---@return fun(browser: profkit.Browser)
local function on_selection(name)
  return function(browser)
    local row, fn = browser:selection()
    if row.label and name == "focus" then
      return browser:keep_label(row)
    elseif not fn then
      error("Select a function first.", 0)
    end
    local selector, is_exact = command.selector(browser.session, fn)
    browser:filter {
      name = name,
      argument = is_exact and selector or fn,
      words = not is_exact and selector or nil,
    }
  end
end

---@param browser profkit.Browser
local function any_filter(browser)
  local name, argument = (dialogs.ask(browser, "filter: ") or ""):match "^[%s-]*(%S+)%s*(.*)"
  if not name then
    return
  end
  name = name:gsub("%-", "_")
  local filter = pk.filters[name]
  if not filter then
    util.raise("There is no filter %s; there is: %s", pk.text.quote(name), tostring(pk.filters))
  end
  argument = argument:match "^'(.*)'$" or argument:match '^"(.*)"$' or argument
  browser:filter { name = name, argument = filter.argument and argument ~= "" and argument or nil }
end

---@param browser profkit.Browser
---@param place integer
local function undo(browser, place)
  local step = browser.session.steps[place] or error("There is no filter to undo.", 0)
  browser:selection()
  browser.session:remove(place)
  browser.message = "Undid " .. command.describe(step)
end

---@param browser profkit.Browser
local function undo_any(browser)
  local rows = {}
  for place, step in ipairs(browser.session.steps) do
    rows[place] = { name = command.describe(step), place = place }
  end
  local row = dialogs.choose(browser, "Undo a filter", rows, { noun = "filters" })
  return row and undo(browser, row.place)
end

---@param browser profkit.Browser
local function switch_metric(browser)
  local session = browser.session
  local rows = util.map(session:metrics(), function(metric)
    return { name = metric.name, about = metric.unit }
  end)
  local row = dialogs.choose(browser, "Metric", rows)
  if row then
    browser:selection()
    session.comparing.metric = nil
    session:add({}, row.name)
  end
end

---@param browser profkit.Browser
local function pick_label(browser)
  local rows = browser.session.profile:rows "labels"
  ---@param row table
  rows = rows:where(function(row)
    return row.self ~= 0 and row.name ~= ("(no %s)"):format(row.label)
  end)
  local row = dialogs.choose(browser, "Keep the cost with a label", rows, rows:about())
  return row and browser:keep_label(row)
end

---@param browser profkit.Browser
local function pick_report(browser)
  local rows = {}
  for name, report in pairs(pk.reports) do
    if report.rows or not (report.outputs or report.binary) then
      table.insert(rows, { name = name, about = report.about })
    end
  end
  local row = dialogs.choose(browser, "Report", rows)
  if row then
    local of = (pk.reports[row.name].options or {}).of
    local is_of_function = type(of) == "table" and of.required
    browser:open {
      kind = "report",
      report = row.name,
      options = {},
      is_of_function = is_of_function,
      starts_at_top = true,
    }
  end
end

---@param browser profkit.Browser
---@param direction integer
local function search_again(browser, direction)
  local search = browser:view().search
  if not browser.matches then
    error("/ starts a search.", 0)
  elseif not (search and search(browser.matches, direction)) then
    error("Not found.", 0)
  end
end

---The text is taken as it is, in either case unless it has a capital.
---@param browser profkit.Browser
local function search(browser)
  local wanted = dialogs.ask(browser, "/")
  if wanted then
    local has_capital = wanted:find "%u"
    function browser.matches(text)
      return (has_capital and text or text:lower()):find(wanted, 1, true)
    end
    search_again(browser, 1)
  end
end

---@param browser profkit.Browser
local function inform(browser)
  local session, fn = browser.session, select(2, browser:selection())
  local lines = fn and { fn.name, fn.file and fn.file .. ":" .. (fn.line or "") or fn.module } or {}
  lines = util.joined(util.joined(lines, session.profile.matches), browser:view().notes or {})
  for _, warning in ipairs((session.diff or session.profile).warnings) do
    table.insert(lines, "warning: " .. warning)
  end
  browser:open_text(table.concat(util.map(lines, pk.text.printable), "\n\n"))
  browser.page.wraps = true
end

---@param browser profkit.Browser
local function edit(browser)
  local row, fn = browser:selection()
  local place = row.file and row or fn and (fn.file and fn or pk.names.place(fn.name)) or {}
  local sources, directory = browser:sources()
  if not place.file then
    error("The profile does not say which file this is in.", 0)
  elseif not sources:lines(place.file) then
    local advice = sources:advice { place.file }
    util.raise("No source for %s under %s: %s.", place.file, directory, advice)
  end
  local editor, path = os.getenv "EDITOR" or "", sources:find(place.file) --[[@as string]]
  editor = editor ~= "" and editor or "vi"
  screen.close()
  -- The editor is the user's own shell text, as it is for git. The path is absolute, and quoted.
  local succeeded =
    os.execute(("%s +%d %s </dev/tty"):format(editor, place.line or 1, util.shell_quote(path)))
  screen.open()
  browser.message = not succeeded and editor .. " failed; EDITOR names the editor." or nil
end

---@param browser profkit.Browser
local function save(browser)
  local path = dialogs.ask(browser, "Save as (.profkit .html .svg .pb.gz; the view: .txt .csv): ")
  if
    not path or (pk.system.inspect(path) and dialogs.ask(browser, "Replace it? y or n: ") ~= "y")
  then
    return
  end
  local report, options = browser:report() ---@type string|table, table
  local export = require("profkit.output.reporting").name_for(path)
  local is_view = export == "top"
  if not is_view then
    browser:need(nil)
  end
  if browser.page.rows_of then
    report, options = { rows = browser.page.rows_of }, { sort = browser.page.options.sort }
  elseif report == "flame" then
    report, options = "calltree", {}
  end
  options = is_view and util.merged(options, { report = report, limit = 0 }) or {}
  local is_comparison = is_view and report == "diff" or export == "html" or export == "flame"
  browser:busy "Saving"
  local subject = is_comparison and browser.session.diff or browser.session.profile
  local written, problem = subject:write(path, options)
  browser.message = written and "Wrote " .. path or problem
end

---@param browser profkit.Browser
local function back(browser)
  browser.page = table.remove(browser.history) or browser.page
end

---@param browser profkit.Browser
local function help(browser)
  browser:open_text(HELP)
end

---@type table<string, fun(browser: profkit.Browser)>
return {
  F = on_selection "focus",
  H = on_selection "hide",
  I = on_selection "ignore",
  P = on_selection "prune",
  R = on_selection "from",
  ["&"] = any_filter,
  u = function(browser)
    undo(browser, #browser.session.steps)
  end,
  U = undo_any,
  m = switch_metric,
  l = pick_label,
  r = pick_report,
  ["/"] = search,
  n = function(browser)
    search_again(browser, 1)
  end,
  N = function(browser)
    search_again(browser, -1)
  end,
  a = function(browser)
    browser:open(browser:tab "instructions")
  end,
  [":"] = function(browser)
    require "profkit.cli.browse.evaluate"(browser, dialogs.ask(browser, ":"))
  end,
  i = inform,
  v = edit,
  s = save,
  escape = back,
  left = back,
  backspace = back,
  ["?"] = help,
  h = help,
  ["^L"] = screen.invalidate,
  q = function(browser)
    browser.is_done = true
  end,
}
