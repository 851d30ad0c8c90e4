---@meta profkit.editor
--- The types of csrc/editor/binding.c, which describes each function.

---@class profkit.Editor
---@field open fun(history_size: integer)
---@field read fun(prompt: string, complete: fun(before: string, after: string): integer?, string?, string?): string|false|nil
---@field remember fun(line: string)
---@field create_private fun(path: string): true?, string?
local editor = {}

return editor
