--- The name under which a Lua file was required.

---The longest end of the path that, with dots for slashes, names a module that is loaded.
---@param path string
---@param loaded table<string, any>
---@return string?
local function loaded_name(path, loaded)
  local stem = path:match "^(.*)%.lua$"
  local dotted = stem and stem:gsub("/", ".")
  while dotted do
    local short = dotted:gsub("%.init$", "")
    if rawget(loaded, short) ~= nil or rawget(loaded, dotted) ~= nil then
      return rawget(loaded, short) ~= nil and short or dotted
    end
    dotted = dotted:match "%.(.+)$"
  end
end

---The shortest name by which an absolute entry of package.path finds the file.
---@param path string
---@return string?
local function installed_name(path)
  local best
  for before, after in package.path:gmatch "%f[^;%z](/[^;?]*)%?([^;?]*)" do
    local name = path:sub(#before + 1, -#after - 1)
    if before .. name .. after == path and not (best and #best <= #name) then
      best = name
    end
  end
  return best and (best:gsub("/", "."))
end

---A module that is still loading is not in `loaded` yet. What is no module stands for itself.
---@param file string
---@param loaded table<string, any> the program's package.loaded
---@return string
return function(file, loaded)
  return loaded_name(file, loaded) or installed_name(file) or file
end
