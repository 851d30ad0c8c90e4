--- The browser's loop: draws the page that is open, and hands each key to its view or to an action.

local actions = require "profkit.cli.browse.actions"
local command = require "profkit.cli.browse.command"
local core = require "profkit.core"
local filter_steps = require "profkit.cli.filter_steps"
local pk = require "profkit"
local screen = require "profkit.cli.browse.screen"
local util = require "profkit.base.util"

---A view is made from its page anew whenever the profile changes, so the page holds what must last.
---@class profkit.Page
---@field kind string the module in views/, a function from the browser and the page to a view
---@field report string the report that gives its figures, and so says what it needs
---@field options table of that report
---@field as_flags? table options that the command line gives in another way
---@field title? string of its tab
---@field is_of_function? boolean it shows the selected function
---@field view? profkit.View
---@field profile? profkit.Profile what that was made from
---@field [string] any

---@class profkit.View
---@field draw fun(area: profkit.Area)
---@field key fun(key: string, y: integer, x: integer): any whether it used the key
---@field hint string its main keys
---@field row? fun(): table? what is selected
---@field search? fun(matches: (fun(text: string): any), direction: integer): any whether it found some
---@field settle? fun(): boolean does what can wait until no key does, and says if it did anything
---@field notes? string[] what its report says of its figures

---@class profkit.Browser
---@field session profkit.Session
---@field source { source?: string, source_map?: string[], symbols?: string } for the reports that take them
---@field page profkit.Page
---@field tabs profkit.Page[]
---@field history profkit.Page[]
---@field subject? profkit.Function the function that was last selected
---@field message? string shown until the next key
---@field matches? fun(text: string): any the last search
---@field environment? table of the Lua prompt
---@field is_done? boolean
---@field private heading? { subject: table, text: string }
local Browser = {}
Browser.__index = Browser

-- stylua: ignore
local TABS = {
  { title = "top", kind = "functions", report = "top" },
  { title = "tree", kind = "tree", report = "calltree" },
  { title = "inverted", kind = "tree", report = "calltree", options = { inverted = true } },
  { title = "flame", kind = "flame", report = "flame", needs = {} },
  { title = "source", kind = "source", report = "lines", is_of_function = true },
  { title = "instructions", kind = "instructions", report = "instructions", is_of_function = true },
  { title = "time", kind = "time", report = "timeline" },
  { title = "calls", kind = "report", report = "latency" },
  { title = "diff", kind = "report", report = "diff", needs = {} },
}

local MOST_MESSAGE_LINES = 4

---@param session profkit.Session
---@param options table
---@return profkit.Browser
function Browser.new(session, options)
  local tabs = util.map(TABS, function(tab)
    return util.merged(tab, { options = util.merged(tab.options) })
  end)
  tabs[#tabs] = session.diff and tabs[#tabs] or nil
  local source =
    { source = options.source, source_map = options.source_map, symbols = options.symbols }
  local page = tabs[session.diff and #tabs or 1]
  local browser = { session = session, source = source, tabs = tabs, page = page, history = {} }
  setmetatable(browser, Browser):sources() -- raises if their options are wrong
  return browser
end

---The source files as they are now, and the directory that they are looked for in.
---@return profkit.Sources
---@return string
function Browser:sources()
  local directory = self.source.source or "."
  return pk.sources(directory, self.source.source_map), directory
end

---Says what is going on, before something that may take a while.
---@param doing string
function Browser:busy(doing)
  screen.put(screen.height, 1, doing .. "…", "accent", screen.width)
  screen.show()
end

---Reads the files again if what has been loaded does not meet some needs.
---@param needs string[]? nil for all
function Browser:need(needs)
  if self.session:lacks(needs) then
    self:busy "Reading more of the profile"
    local _ <close> = util.deferred(screen.invalidate) -- the progress bar is drawn past ncurses
    self.session:load_more(needs)
  end
end

---@param problem any
---@return string
local function explained(problem)
  return util.is_interrupt(problem) and "Interrupted." or tostring(problem)
end

---The view of the open page; or, if there can be none, one that says why.
---@return profkit.View
function Browser:view()
  local page = self.page
  if not page.view or page.profile ~= self.session.profile then
    local is_made, view = pcall(function()
      self:need(page.needs or filter_steps.needs({}, pk.reports[page.report]))
      return require("profkit.cli.browse.views." .. page.kind)(self, page)
    end)
    page.view = is_made and view
      or require "profkit.cli.browse.views.text"(self, { text = explained(view), wraps = true })
    page.profile = self.session.profile
  end
  return page.view
end

---The row that is selected, and the function that it is or belongs to.
---@return table row
---@return profkit.Function? fn
function Browser:selection()
  local view = self:view()
  local row = view.row and view.row() or {}
  local fn = self.session:function_of(row)
    or self.page.is_of_function and self.page.options.of
    or nil
  self.subject = fn or self.subject
  return row, fn
end

---Opens a page, at the function that was selected.
---@param page profkit.Page
function Browser:open(page)
  self:selection()
  self.subject = self.subject or self.session:function_of(self.session.profile:top(1)[1])
  if page.is_of_function then
    page.options.of = self.subject
  end
  if page ~= self.page then
    table.insert(self.history, self.page)
  end
  self.page, page.view = page, nil
end

---@param title string
---@return profkit.Page
function Browser:tab(title)
  return util.filter(self.tabs, function(tab)
    return tab.title == title
  end)[1]
end

---@param text string
function Browser:open_text(text)
  self:open { kind = "text", report = "top", options = {}, text = text, is_aside = true }
end

---Adds a filter, and passes on its warning if it has one.
---@param step profkit.FilterStep
function Browser:filter(step)
  local session = self.session
  self:selection()
  self:need(filter_steps.needs { step })
  self:busy "Filtering"
  local known = util.set(session.profile.warnings)
  session:add { step }
  self.message = util.filter(session.profile.warnings, function(warning)
    return not known[warning]
  end)[1]
end

---@param row table one that stands for a value of a label
function Browser:keep_label(row)
  self:filter { name = "where_label", argument = row.label .. "=" .. row.name }
end

---The report and options that give what is on the screen, or what was before the help.
---@return string report
---@return table options
function Browser:report()
  local page, back = self.page, #self.history
  while page.is_aside do
    page, back = self.history[back], back - 1
  end
  local declared, options =
    (pk.reports[page.report] or {}).options or {}, util.merged(page.options, page.as_flags)
  for name, value in pairs(self.source) do
    options[name] = declared[name] and page.report ~= "flame" and value ~= "." and value or nil
  end
  return page.report, options
end

---@private
function Browser:draw_tabs()
  local length = 0
  for _, tab in ipairs(self.tabs) do
    length = length + #tab.title + 4
  end
  local x, gap = 1, length <= screen.width and " " or ""
  for number, tab in ipairs(self.tabs) do
    local is_open = tab.title == self.page.title
    tab.left = x
    x = screen.put(1, x, gap .. number .. " ", is_open and "selected" or "accent")
    x = screen.put(1, x, tab.title .. " ", is_open and "selected" or nil)
    tab.right = x - 1
  end
end

---What the profile is, as the first line of a report says it.
---@private
---@return string
function Browser:summary()
  local profile, diff = self.session.profile, self.session.diff
  local shows_both = diff and (self.page.report == "diff" or self.page.report == "flame")
  local subject = shows_both and diff or profile
  if not self.heading or self.heading.subject ~= subject then
    local text = shows_both and subject:report(nil, { limit = 1 })
      or pk.rows({}, { profile = profile }):render()
    self.heading = { subject = subject, text = text:match "[^\n]*" }
  end
  return (diff and not shows_both and "new: " or "") .. self.heading.text
end

---Starts a picture with the tabs, the summary and the filters.
---@return profkit.Area # what is left, above the last row
function Browser:draw_frame()
  screen.erase()
  self:draw_tabs()
  local top, width = 3, screen.width - 1
  local summary = self:summary()
  if pk.text.width(summary) > width then -- the format and the directory matter least
    summary = summary:gsub("^(.-) %b()  ", function(source)
      return (source:match "^new: " or "") .. source:gsub("^new: ", ""):match "[^/]*$" .. "  "
    end)
  end
  screen.put(2, 2, summary)
  if self.session.steps[1] then
    local steps = table.concat(util.map(self.session.steps, command.describe), "; ")
    screen.put(top, 2, "filters: " .. screen.fit(steps, width - #"filters: ", 0), "accent")
    top = top + 1
  end
  return { top = top, left = 1, height = math.max(screen.height - top, 1), width = screen.width }
end

function Browser:draw()
  local view = self:view()
  view.draw(self:draw_frame())
  local lines = screen.wrap(self.message or "", screen.width)
  local count = math.min(#lines, MOST_MESSAGE_LINES)
  for i = 1, count do
    screen.put(screen.height - count + i, 1, lines[i], "warm", screen.width)
  end
  if count == 0 then
    local warnings = #self.session.profile.warnings
    local x = screen.put(screen.height, 1, " ? help  q quit  ", "bold")
    if warnings > 0 then
      x = screen.put(screen.height, x, "i " .. pk.text.plural(warnings, "warning") .. "  ", "warm")
    end
    for hint in (view.hint .. "  "):gmatch "(.-)  " do
      x = x + #hint <= screen.width and screen.put(screen.height, x, hint, "faint") + 2
        or screen.width
    end
  end
end

---@private
---@param key string
---@param y integer
---@param x integer
function Browser:press(key, y, x)
  for number, tab in ipairs(self.tabs) do
    if
      key == tostring(number) or (key == "press" and y == 1 and x >= tab.left and x <= tab.right)
    then
      return self:open(tab)
    end
  end
  if not self:view().key(key, y, x) and actions[key] then
    actions[key](self)
  end
end

---Runs until the user leaves. Ctrl-C stops whatever a key has started, or else the browser.
function Browser:run()
  screen.open()
  local _ <close> = util.deferred(screen.close)
  core.on_interrupt "raise"
  screen.erase()
  while not self.is_done do
    self:draw()
    screen.show()
    local settle = self:view().settle
    if screen.has_key() or not (settle and settle()) then
      local key, y, x = screen.key()
      self.message = (key == "release" or key == "resize") and self.message or nil
      local succeeded, problem = pcall(self.press, self, key, y, x)
      self.message = not succeeded and explained(problem) or self.message
    end
  end
end

return Browser
