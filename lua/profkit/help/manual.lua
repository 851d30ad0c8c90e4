--- Finds a section or an example in the manual, and sets it as plain text. `make install` copies the
--- pages to help/pages; in a checkout they are read from docs.

local annotations = require "profkit.help.annotations"
local core = require "profkit.core"
local text = require "profkit.base.text"
local util = require "profkit.base.util"
local wrap = require "profkit.base.wrap"

local manual = {}

local WIDTH = 79
local REFERENCE = "reference.md"

---@type fun(key: true): string the pages as one text, the reference first
local pages = util.memo(function()
  local directory, texts = annotations.ROOT .. "/help/pages", {}
  directory = core.inspect(directory) and directory or annotations.ROOT .. "/../../docs"
  local names = core.inspect(directory) and core.list_directory(directory) or {}
  for _, name in ipairs(util.sorted_keys(util.set(names))) do
    local file <close> = name:find "%.md$" and io.open(directory .. "/" .. name) or nil
    if file then
      table.insert(texts, name == REFERENCE and 1 or #texts + 1, file:read "a")
    end
  end
  return table.concat(texts, "\n")
end)

---The Markdown under a heading of the second or third level, up to the next heading.
---@param heading string
---@return string?
function manual.section(heading)
  local _, last = pages(true):find("## " .. heading .. "\n", 1, true)
  return last and pages(true):sub(last + 1, pages(true):find("\n#+ ", last))
end

---The shortest example in Lua that matches a pattern: one line, if that is a whole statement.
---@param pattern string
---@return string?
function manual.example(pattern)
  local best
  for block in pages(true):gmatch "\n```lua\n(.-)\n```" do
    local line = block:find(pattern) and block:match("[^\n]*" .. pattern .. "[^\n]*")
    local example = line
      and (line:find "^%S" and not line:find "^local" and load(line) and line or block)
    best = example and (not best or #example < #best) and example or best
  end
  return best
end

---The rows of the table of options in a section.
---@param section string?
---@return string[] names
function manual.options_in(section)
  local names = {}
  for cell in ((section or ""):match "| option |.-\n\n" or ""):gmatch "\n| ([^|]*)" do
    for name in cell:gmatch "`([%w_]+)`" do
      table.insert(names, name)
    end
  end
  return names
end

---Words in lines that fit the screen. The first starts with `lead`, and the rest line up under it.
---@param lead string
---@param words string
---@return string
function manual.wrap(lead, words)
  local lines = wrap(words:gsub("%s+", " "), WIDTH, lead, (" "):rep(text.width(lead)))
  return lines[1] and table.concat(lines, "\n") or (lead:gsub(" +$", ""))
end

---Terms and their meanings, in two columns.
---@param items [string, string][]
---@return string
function manual.definitions(items)
  local width = 0
  for _, item in ipairs(items) do
    width = #item[1] <= 24 and math.max(width, #item[1]) or width
  end
  local lines = util.map(items, function(item)
    local is_long = #item[1] > width
    local lead = ("    %-" .. width + 2 .. "s"):format(is_long and "" or item[1])
    return (is_long and "    " .. item[1] .. "\n" or "") .. manual.wrap(lead, item[2])
  end)
  return table.concat(lines, "\n")
end

---@param code string
---@return string
function manual.as_example(code)
  return "  Example:\n" .. code:gsub("[^\n]+", "    %0")
end

---@param markdown string
---@return string
local function without_marks(markdown)
  return (markdown:gsub("%[([^]]*)%]%b()", "%1"):gsub("`", ""):gsub("%*%*(%a.-)%*%*", "%1"))
end

---@param block string a paragraph or a table
---@return string
local function set_block(block)
  if not block:find "^|" then
    return manual.wrap("  ", without_marks(block))
  end
  local items = {}
  for row in block:gsub("\\|", "\0"):gmatch "[^\n]+" do
    local term, meaning = without_marks(row):match "^| (.-) | (.*) |$"
    if term and not term:find "^%-%-%-" then
      table.insert(items, { (term:gsub("\0", "|")), (meaning:gsub("\0", "|")) })
    end
  end
  local title = table.remove(items, 1)[1]
  return (title == "option" and "  Options:\n" or "") .. manual.definitions(items)
end

---A section as plain text.
---@param section string
---@return string[] paragraphs
---@return string? example its code in Lua
function manual.set(section)
  local paragraphs, examples = {}, {}
  local prose = section:gsub("```(%w*)\n(.-)\n```", function(language, code)
    examples[#examples + 1] = language == "lua" and code or nil
    return ""
  end)
  for block in (prose .. "\n\n"):gmatch "([^\n#].-)\n\n" do
    table.insert(paragraphs, set_block(block))
  end
  return paragraphs, examples[1] and table.concat(examples, "\n")
end

return manual
