--- The style sheets and scripts that are installed beside the reports, as text to inline.

local _, own_path = ...
local REPORTS = own_path:match "^(.*)flame[/\\]assets%.lua$"

local assets = {}

---@param path string from the directory of the reports
---@return string
local function read(path)
  local file <close> = assert(io.open(REPORTS .. path, "rb"))
  return file:read "a"
end

---@param paths string[]
---@return string
function assets.styles(paths)
  local sheets = {}
  for i, path in ipairs(paths) do
    sheets[i] = read(path)
  end
  return table.concat(sheets)
end

---@param importer string
---@param relative string
---@return string
local function resolve(importer, relative)
  local path, climbed = importer:match "^.*/" .. relative:gsub("^%./", ""), 1
  while climbed > 0 do
    path, climbed = path:gsub("%w+/%.%./", "", 1)
  end
  return path
end

---One script from a JavaScript module and all that it imports, each in a scope of its own.
---It knows `import { a, b } from "./file.js";` and `export` before a declaration, and no cycles.
---@param entry string
---@return string
function assets.script(entry)
  local parts, seen = { '"use strict";\nconst modules = {};\n' }, {}
  local function link(path)
    if seen[path] then
      return
    end
    seen[path] = true
    local exported = {}
    local body = read(path)
      :gsub('\nimport (%b{}) from "(.-)";', function(names, relative)
        local imported = resolve(path, relative)
        link(imported)
        return ('\nconst %s = modules["%s"];'):format(names, imported)
      end)
      :gsub("\nexport (%a+) ([%w_]+)", function(keyword, name)
        exported[#exported + 1] = name
        return ("\n%s %s"):format(keyword, name)
      end)
      :gsub(" */%*%*.-%*/", "")
    parts[#parts + 1] = ('modules["%s"] = (() => {\n%sreturn { %s };\n})();\n'):format(
      path,
      body,
      table.concat(exported, ", ")
    )
  end
  link(entry)
  return table.concat(parts)
end

return assets
