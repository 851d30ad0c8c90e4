--- Gives functions that have no file the one that a ctags file names for them.

local pk = require "profkit"

-- stylua: ignore
local SUFFIXES = {
  isra = true, part = true, cold = true, constprop = true, lto_priv = true, llvm = true,
  clone = true, localalias = true, __uniq = true, [""] = true,
}

local AMBIGUOUS = "%s: ambiguous names take their first tag,"
  .. " which decides the file of %s, and the top directory of %s"

---The name without what a compiler adds to a copy or a part of a function: `f.isra.0.cold`.
---@param name string
---@return string
local function unsuffixed(name)
  local cut
  for at, word in name:gmatch "()%.([^.]*)" do
    cut = SUFFIXES[word:match "^%d+$" and "" or word] and (cut or at) or nil
  end
  return cut and cut > 1 and name:sub(1, cut - 1) or name
end

---Streams the tags, and keeps the first of each wanted name.
---@param input profkit.Input
---@param wanted table<string, true>
---@return table<string, { file: string, line?: integer, other_file?: boolean, other_top?: boolean }>
local function read_tags(input, wanted)
  local tags, seen = {}, false
  for line in input:lines() do
    local name = line:match "^([^\t]*)\t[^\t]+\t"
    if wanted[name] then
      local file, address = line:match "^[^\t]*\t([^\t]+)\t(.*)"
      local number = tonumber(address:match "^%d+" or address:match ';"\t.*%f[%w]line:(%d+)' or "")
      file = file:gsub("^%./", "")
      tags[name] = tags[name]
        or { file = file, line = number and number < 1 << 32 and number or nil }
      local tag = tags[name]
      tag.other_file = tag.other_file or tag.file ~= file
      tag.other_top = tag.other_top or tag.file:match "^/?[^/]*" ~= file:match "^/?[^/]*"
    elseif not name and seen and line:find "%S" and not input:is_unterminated() then
      input:fail(
        "expected a tag (name, file and address, between tabs), not " .. pk.text.quote(line)
      )
    end
    seen = seen or name ~= nil
  end
  if not seen then
    error(input.name .. ": expected a ctags file, but found no tag", 0)
  end
  return tags
end

---@type profkit.Filter
return {
  about = "give functions their files from a ctags file",
  argument = "TAGS",
  options = {
    ignore_suffixes = { about = "with --locate: look up f.isra.0, f.part.1 and f.cold as f" },
  },
  apply = function(profile, path, options)
    local function fallback(name)
      return options.ignore_suffixes and unsuffixed(name) or name
    end
    local rows = profile:functions():where(function(row)
      return not row.file
    end)
    local wanted = {}
    for _, row in ipairs(rows) do
      wanted[row.name], wanted[fallback(row.name)] = true, true
    end
    local input <close>, problem = pk.open(path)
    if not input then
      return nil, problem
    end
    local tags = read_tags(input, wanted)
    local function tag_for(fn)
      return not fn.file and (tags[fn.name] or tags[fallback(fn.name)]) or nil
    end
    local located = profile:rewrite {
      rename = function(fn)
        local tag = tag_for(fn)
        return tag and { name = fn.name, file = tag.file, line = tag.line, module = fn.module }
      end,
    }
    local function doubtful(mark)
      local some = rows:where(function(row)
        return (tag_for(row) or {})[mark]
      end)
      local cost = some:sum "self"
      return #some > 0
        and ("%s costing %s (%s)"):format(
          pk.text.plural(#some, "function"),
          pk.units.format(cost, profile.unit),
          pk.units.percent(cost, profile.total)
        )
    end
    local files = doubtful "other_file"
    if not files then
      return located
    end
    return located:with_warning(AMBIGUOUS:format(input.name, files, doubtful "other_top" or "none"))
  end,
}
