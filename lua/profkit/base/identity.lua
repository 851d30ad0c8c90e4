--- Two records are the same function if their name, file, line, column and module are all equal.

---A string that tells a function from every other, for use as a key. It takes a record or a row.
---@param fn { name: string, file?: string, line?: integer, column?: integer, module?: string }
---@return string
return function(fn)
  return ("jjs4s4s4"):pack(
    fn.line or 0,
    fn.column or 0,
    fn.name or "",
    fn.file or "",
    fn.module or ""
  )
end
