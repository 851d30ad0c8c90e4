--- The agent as the one file that users get: agent.lua, with the text of each of its parts.

---@param module string
---@return string
local function read(module)
  local file <close> = assert(io.open(assert(package.searchpath(module, package.path)), "rb"))
  return file:read "a"
end

---@return string
return function()
  local main = read("profkit.record.agent"):gsub("%-%-%-Loads a part.-\nend\n\n", "")
  return (
    main:gsub('part "(%w+)"%(parts%)', function(name)
      return "(function(...)\n" .. read("profkit.record.agent." .. name) .. "end)(parts)\n"
    end)
  )
end
