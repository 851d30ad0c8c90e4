--- Rows as text: adds `rows:render` and `tostring(rows)`.

local Out = require "profkit.output.out"
local declared = require "profkit.base.options"
local rows_module = require "profkit.output.rows"
local system = require "profkit.base.system"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

---@class profkit.Rows
local Rows = rows_module.methods

---@class profkit.RenderOptions
---@field width? integer the columns that text must fit in
---@field color? boolean whether text has a terminal's colours

---The rows with their heading, as "text" (the default), "markdown", "csv", "json" or "quickfix".
---@param form string?
---@param options profkit.RenderOptions?
---@return string
function Rows:render(form, options)
  options = declared.table("render", options)
  rows_module.check_keys(self, "render", { width = true, color = true }, options)
  local pieces = {}
  local out = Out.new(function(piece)
    pieces[#pieces + 1] = piece
  end, util.merged(options, { as = form }))
  out:rows(self)
  out:finish()
  return table.concat(pieces)
end

function rows_module.metatable.__tostring(rows)
  local width = system.terminal_width(io.stdout)
  local about, lines = rows:about(), { rows:render("text", { width = width }):sub(1, -2) }
  local warnings = util.joined(about.profile and about.profile.warnings or {}, about.warnings)
  for _, warning in ipairs(util.distinct(warnings)) do
    lines[#lines + 1] = "warning: " .. text.printable(warning)
  end
  return table.concat(lines, "\n")
end
