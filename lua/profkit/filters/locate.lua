--- Gives functions that have no file the one that a ctags file names for them.

local pk = require "profkit"

-- stylua: ignore
local SUFFIXES = {
  isra = true, part = true, cold = true, constprop = true, lto_priv = true, llvm = true,
  clone = true, localalias = true, __uniq = true,
}

local AMBIGUOUS = "%s: ambiguous names take their first tag,"
  .. " which decides the file of %s, and the top directory of %s"

---The name without what a compiler adds to a copy or a part of a function: `f.isra.0.cold`.
---@param name string
---@return string
local function unsuffixed(name)
  local cut
  for at, word in name:gmatch "()%.([^.]*)" do
    local is_suffix = SUFFIXES[word] or word:find "^%d*$"
    cut = is_suffix and (cut or at) or nil
  end
  return cut and cut > 1 and name:sub(1, cut - 1) or name
end

---The letters that ctags gives to functions and methods, by file extension, where not just `f`.
-- stylua: ignore
local FUNCTION_LETTERS = {
  java = "m", cs = "m", kt = "m", py = "fm", js = "fmg", mjs = "fmg", jsx = "fmg", ts = "fmG",
  m = "fmc", rb = "fS", rs = "fP", pl = "s", pm = "s", f = "fs", f90 = "fs", tcl = "p",
}
-- stylua: ignore
local FUNCTION_KINDS = {
  ["function"] = true, func = true, method = true, singletonMethod = true, generator = true,
  subroutine = true, procedure = true,
}
---In C and C++ these have no code: `struct stat` says nothing of where the function `stat` is.
-- stylua: ignore
local C_DATA_KINDS = {
  s = true, struct = true, m = true, member = true, u = true, union = true, g = true, enum = true,
  e = true, enumerator = true, t = true, typedef = true, v = true, variable = true,
}

---How likely a tag is to be that of a function: 2 if it says so, 0 if it cannot be, or else 1.
---@param file string
---@param fields string what follows the tag's address
---@return integer
local function rank_of(file, fields)
  local kind = fields:match "\tkind:(%w+)" or fields:match "^\t(%a+)%f[\t\0]" or ""
  local extension = file:match "[^.]*$":lower()
  local letters = FUNCTION_LETTERS[extension] or "f"
  if FUNCTION_KINDS[kind] or (extension == "py" and kind == "member") then
    return 2
  elseif #kind == 1 and letters:find(kind) then
    return 2
  elseif C_DATA_KINDS[kind] and extension:find "^[ch][chpx]*$" then
    return 0
  end
  return 1
end

---@class profkit.Tag
---@field file string
---@field line? integer
---@field rank integer
---@field other_file? boolean a tag of the same name and rank is in another file
---@field other_top? boolean or even under another top directory

---Keeps the first tag of the best rank.
---@param best profkit.Tag?
---@param line string
---@return profkit.Tag?
local function better_tag(best, line)
  local file, address = line:match "^[^\t]*\t([^\t]+)\t(.*)"
  local fields = address:match '^.*;"(\t.*)' or ""
  local rank = rank_of(file, fields)
  file = file:gsub("^%./", "")
  if rank > (best and best.rank or 0) then
    local number = tonumber(address:match "^%d+" or fields:match "\tline:(%d+)" or "")
    return { file = file, line = number and number < 1 << 32 and number or nil, rank = rank }
  elseif best and rank == best.rank then
    best.other_file = best.other_file or best.file ~= file
    best.other_top = best.other_top or best.file:match "^/?[^/]*" ~= file:match "^/?[^/]*"
  end
  return best
end

---@param input profkit.Input
---@param wanted table<string, true>
---@return table<string, profkit.Tag>
local function read_tags(input, wanted)
  local tags, seen = {}, false
  for line in input:lines() do
    local name = line:match "^([^\t]*)\t[^\t]+\t"
    if wanted[name] then
      tags[name] = better_tag(tags[name], line)
    elseif not name and seen and line:find "%S" and not input:is_unterminated() then
      input:fail(
        "expected a tag (name, file and address, between tabs), not " .. pk.text.quote(line)
      )
    end
    seen = seen or name ~= nil
  end
  if not seen then
    error(input.name .. ": expected a ctags file, but found no tag; `ctags -R` makes one", 0)
  end
  return tags
end

---@type profkit.Filter
return {
  about = "give functions their files from a ctags file",
  needs = {},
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
    local function ambiguous_cost(mark)
      local some = rows:where(function(row)
        return (tag_for(row) or {})[mark]
      end)
      local cost = some:sum "self"
      return #some > 0
        and ("%s costing %s (%s)"):format(
          pk.text.plural(#some, "function"),
          pk.units.format(cost, profile.unit),
          pk.units.percent(cost, profile.percent_base)
        )
    end
    local files = ambiguous_cost "other_file"
    if not files then
      return located
    end
    return located:with_warning(
      AMBIGUOUS:format(input.name, files, ambiguous_cost "other_top" or "none")
    )
  end,
}
