---@meta profkit.terminal
--- The types of csrc/terminal/binding.c, which describes each function.

---@class profkit.Terminal
---@field open fun(): integer?, boolean|string
---@field close fun()
---@field erase fun(): integer, integer
---@field colour fun(pair: integer, foreground: integer, background: integer): integer
---@field put fun(row: integer, column: integer, text: string, attributes: integer)
---@field show fun(row: integer, column: integer, has_cursor: boolean?)
---@field invalidate fun()
---@field has_key fun(): boolean
---@field key fun(): integer|string|nil, integer?, integer?
---@field BOLD integer
---@field DIM integer
---@field REVERSE integer
---@field UNDERLINE integer
local terminal = {}

return terminal
