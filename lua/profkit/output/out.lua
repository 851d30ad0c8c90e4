--- The layout kit that a report writes to. One script serves a terminal and Markdown; in the other
--- forms only its tables are written. Everything but `write` escapes what it is given.

local Rows = require "profkit.output.rows"
local cells = require "profkit.output.cells"
local summary_of = require "profkit.output.summary"
local tables = require "profkit.output.tables"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.Out
---@field form "text"|"markdown"|"csv"|"json"|"quickfix"
---@field is_data boolean the form is for programs: CSV, JSON or quickfix
---@field width? integer of the terminal, if it is one
---@field color boolean
---@field warnings string[]
---@field tables profkit.Rows[] those written so far
---@field private is_warned table<string, true>
---@field private sink fun(piece: string)
---@field private has_places? boolean whether any row has had a place, once quickfix has seen rows
---@field private started? boolean a block has been written, so the next needs a blank line
local Out = { __name = "profkit.Out" }
Out.__index = Out

Out.FORMS = { "text", "markdown", "csv", "json", "quickfix" }

local STYLES = { bold = "1", faint = "2", red = "31", green = "32" }

---@param sink fun(piece: string)
---@param options { as?: string, width?: integer, color?: boolean }
---@return profkit.Out
function Out.new(sink, options)
  local form = options.as or "text"
  if not util.set(Out.FORMS)[form] then
    util.raise("a form is text, markdown, csv, json or quickfix, not %s", text.quote(form))
  end
  return setmetatable({
    sink = sink,
    form = form,
    is_data = form ~= "text" and form ~= "markdown",
    width = form == "text" and options.width or nil,
    color = form == "text" and options.color or false,
    warnings = {},
    is_warned = {},
    tables = {},
  }, Out)
end

---Writes strings and numbers as they are.
---@param ... string|number
---@return profkit.Out
function Out:write(...)
  self.sink(select("#", ...) == 1 and type((...)) == "string" and ... or table.concat { ... })
  return self
end

---Tells the user something that does not belong in the output itself.
---@param message string
function Out:warn(message)
  if not self.is_warned[message] then
    self.warnings[#self.warnings + 1], self.is_warned[message] = message, true
  end
end

---A printable string in a style, where there is colour.
---@param printable string
---@param style "bold"|"faint"|"red"|"green"
---@return string
function Out:styled(printable, style)
  if not self.color or printable == "" then
    return printable
  end
  return ("\27[%sm%s\27[0m"):format(STYLES[style], printable)
end

---Writes lines that are already escaped, set apart from what came before.
---@private
---@param lines string[]
function Out:block(lines)
  if not self.is_data then
    self:write(self.started and "\n" or "", table.concat(lines, "\n"), #lines > 0 and "\n" or "")
    self.started = true
  end
end

---@param title string
---@param level integer? 1 unless given
function Out:heading(title, level)
  if self.form == "markdown" then
    self:block { ("#"):rep((level or 1) + 1) .. " " .. text.markdown(title) }
  else
    self:block { self:styled(text.printable(title), "bold") }
  end
end

---A paragraph, with one line for each string.
---@param ... string
function Out:text(...)
  local lines = util.map({ ... }, self.form == "markdown" and text.markdown or text.printable)
  if #lines > 0 then
    self:block { table.concat(lines, self.form == "markdown" and "  \n" or "\n") }
  end
end

---@param items string[]
function Out:list(items)
  self:block(util.map(items, function(item)
    return "- " .. (self.form == "markdown" and text.markdown(item) or text.printable(item))
  end))
end

---Lines whose spacing matters, such as source code.
---@param lines string[]
function Out:verbatim(lines)
  lines = util.map(lines, function(line)
    return text.shorten(text.printable(line), self.width or math.maxinteger)
  end)
  if self.form == "markdown" then
    -- It is fenced, because Markdown takes indented lines after a list for part of its last item.
    local fence = "```"
    for backticks in table.concat(lines, "\n"):gmatch "```+" do
      fence = #backticks >= #fence and backticks .. "`" or fence
    end
    table.insert(lines, 1, fence)
    table.insert(lines, fence)
  end
  self:block(lines)
end

---Says what a profile is: its source and total, and what filters have left of it.
---@param profile table
---@param ... string more lines
function Out:summary(profile, ...)
  self:text(table.unpack(util.joined(summary_of(profile, self.form == "text"), { ... })))
end

---The rows without those whose costs are all 0, if they ask for that and others have a cost.
---@param rows profkit.Rows
---@return profkit.Rows
local function without_zeros(rows)
  local about = rows:about()
  local kept = util.filter(about.omit_zeros and rows or {}, function(row)
    return cells.has_cost(about.columns --[[@as table]], row)
  end)
  if #kept == 0 or #kept == #rows then
    return rows
  end
  local footnotes = util.joined({ "Rows that cost nothing are left out." }, about.footnotes)
  return Rows.new(kept, util.merged(about, { count = about.count or #rows, footnotes = footnotes }))
end

---A table of rows, or of a plain list of records, with its footnotes.
---@param rows profkit.Rows|table[]
---@param about profkit.RowsAbout? for a plain list
function Out:table(rows, about)
  rows = rows.about and rows or Rows.new(rows, about)
  self.tables[#self.tables + 1] = rows
  for _, warning in ipairs(rows:about().warnings) do
    self:warn(warning)
  end
  if self.form == "csv" then
    self:write(#self.tables > 1 and "\n" or "")
    tables.csv(rows, self)
  elseif self.form == "quickfix" and #rows > 0 then
    self.has_places = tables.quickfix(without_zeros(rows), self) > 0 or self.has_places or false
  elseif not self.is_data then
    rows = without_zeros(rows)
    local columns, footnotes = cells.of_rows(rows)
    if #rows == 0 then
      self:block { ("No %s."):format(rows:about().noun or "rows") }
    else
      self:block {}
      tables[self.form](columns, #rows, self)
    end
    self:text(table.unpack(footnotes))
  end
end

---A table under the summary of its profile and its notes.
---@param rows profkit.Rows
function Out:rows(rows)
  local about = rows:about()
  if about.profile then
    self:summary(about.profile, table.unpack(about.notes))
  else
    self:text(table.unpack(about.notes))
  end
  self:table(rows)
end

---A table of records in preorder, with branches drawn before their names by their `depth`.
---@param list profkit.Rows|table[]
---@param about profkit.RowsAbout?
function Out:tree(list, about)
  self:table(
    util.joined(list, {}),
    util.merged(list.about and list:about() or nil, about, { tree = true })
  )
end

---JSON is written only at the end, when it is known whether there is one table or a list of them.
function Out:finish()
  if self.has_places == false then
    util.raise "quickfix needs rows with a file and a line, and these have none; try the report lines"
  elseif self.form ~= "json" or #self.tables == 0 then
    return
  end
  local is_list = #self.tables > 1
  self:write(is_list and "[" or "")
  for i, rows in ipairs(self.tables) do
    self:write(i > 1 and ",\n" or "")
    tables.json(rows, self)
  end
  self:write(is_list and "]\n" or "\n")
end

return Out
