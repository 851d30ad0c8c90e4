--- Makes the outermost locals of an entry last, by turning them into variables of the prompt.

---Whether a statement that follows this code is outside every block, string and comment.
---@param before string
---@return boolean
local function is_outermost(before)
  return load(before) ~= nil and load(before .. " end") == nil
end

---@param declaration string the code after `local`
---@return string? assignment nil for a `<close>` variable, which must end with its entry
local function as_assignment(declaration)
  if declaration:find "^%s*function%f[^%w_]" then
    return declaration
  end
  local names, at = {}, 1
  repeat
    local name, attribute, comma
    name, at = declaration:match("^%s*([%w_]+)()", at)
    if not name then
      return nil
    end
    attribute = declaration:match("^%s*%b<>", at) or ""
    if attribute:find "close" then
      return nil
    end
    comma = declaration:match("^%s*,", at + #attribute) or ""
    names[#names + 1], at = name, at + #attribute + #comma
  until comma == ""
  local rest = declaration:sub(at)
  return table.concat(names, ", ") .. (rest:find "^%s*=" and "" or " = nil;") .. rest
end

---@param code string that compiles
---@return string
return function(code)
  local at = code:find "%f[%w_]local%f[^%w_]"
  while at do
    local before = code:sub(1, at - 1)
    local assignment = is_outermost(before) and as_assignment(code:sub(at + #"local"))
    local changed = assignment and before .. ";" .. assignment
    code = changed and load(changed) and changed or code
    at = code:find("%f[%w_]local%f[^%w_]", at + 1)
  end
  return code
end
