--- Splits a source file's path into its components.

---Resolves . and .. as text. A leading / or URL scheme stays on the first component.
---@param path string
---@return string[]
return function(path)
  local rest = path:gsub("^file://", "")
  local root, components = rest:match "^%a*:/+" or rest:match "^/*", {}
  for name in rest:gmatch("[^/\\]+", #root + 1) do
    if name == ".." and #components > 0 and components[#components] ~= ".." then
      table.remove(components)
    elseif name ~= "." then
      table.insert(components, name)
    end
  end
  components[1] = components[1] and root .. components[1] or path
  return components
end
