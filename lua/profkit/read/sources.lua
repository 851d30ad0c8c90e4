--- Reads the source files that a profile names, but only source code, and only from under one
--- directory: a profile may come from anywhere, and must not be able to pull other files into a report.

local system = require "profkit.base.system"
local text = require "profkit.base.text"
local util = require "profkit.base.util"

local MAX_FILE_SIZE = 16 << 20

local EXTENSIONS = {}
for extension in
  ([[
  ada adb ads asm astro awk bas bash c c++ cc cjs cl clj cljc cljs cls coffee comp cpp cppm cr cs cts cu
  cuh cxx d dart def eex ejs el elm erb erl ex exs f f03 f08 f77 f90 f95 fnl for frag fs fsx gd gleam glsl go
  groovy h h++ hack haml hh hlsl hpp hrl hs hsc htm html hx hxx idr inc inl ipp ispc ixx java jl js jsx
  kt kts l lean lhs lisp ll lua luau m metal mjs ml mli mll mly mm mojo moon mts nim odin pas php phtml
  pl pm pp purs pxd pxi py pyi pyw pyx r rake rb re res rkt rs ru s sc scala scm sh slim sml ss sv svelte
  swift t tcc tcl tl tpp ts tsx txx v vala vb vert vim vue wat y yy zig zsh
]]):gmatch "%S+"
do
  EXTENSIONS[extension] = true
end

---Keys, settings and data lie beside source code, in files such as `.env` and `secrets.yaml`.
---@param path string without links
---@param input profkit.Input? without it, only the name is judged
---@return boolean
local function is_source_code(path, input)
  local name = path:match "^.*/(.*)"
  local extension = name:match "^.*%.(.*)"
  local is_cpp_header = not extension and path:find "/include/" ~= nil
  return not name:find "^%."
    and (
      EXTENSIONS[(extension or ""):lower()]
      or is_cpp_header
      or input ~= nil and input:peek(2) == "#!"
    )
end

---@class profkit.Sources
---@field root string the directory, without links, ending in a slash
---@field private maps { from: string, to: string }[]
local Sources = {}
Sources.__index = Sources

---@private
---@param path string as the profile has it
---@return string
function Sources:mapped(path)
  path = path:gsub("^file://", "")
  for _, map in ipairs(self.maps) do
    if path:sub(1, #map.from + 1) == map.from .. "/" then
      return map.to .. path:sub(#map.from + 1)
    end
  end
  return path
end

---Where a file really is, and when it last changed; nothing unless it is under the directory.
---@param path string as the profile has it
---@return string? real
---@return integer? modified
function Sources:find(path)
  path = self:mapped(path)
  local kind, modified, real = system.inspect(path:find "^/" and path or self.root .. path)
  if kind == "file" and real and real:sub(1, #self.root) == self.root then
    return real, modified
  end
end

---A file's lines, and when it last changed; nothing unless it is source code under the directory.
---@param path string as the profile has it
---@return string[]? lines
---@return integer? modified
function Sources:lines(path)
  local real, modified = self:find(path)
  local input <close> = real and require("profkit.read.load").open(real) or nil
  if
    not (real and input and is_source_code(real, input))
    or #input:peek(MAX_FILE_SIZE + 1) > MAX_FILE_SIZE
  then
    return nil
  end
  local lines = {}
  for line, number in input:lines() do
    lines[number] = line
  end
  return lines, modified
end

---What to do about files that were not found: names the directory of those that exist elsewhere.
---It opens none of them.
---@param paths string[] as the profile has them
---@return string
function Sources:advice(paths)
  local common, count = nil, 0
  for _, path in ipairs(paths) do
    local mapped = self:mapped(path)
    local kind, _, real = system.inspect(mapped)
    if
      mapped:find "^/"
      and kind == "file"
      and real
      and is_source_code(real)
      and not self:find(path)
    then
      common, count = common or real:match "^.*/", count + 1
      while real:sub(1, #common) ~= common do
        common = common:match "^(.*/)[^/]*/$"
      end
    end
  end
  if not common then
    return "see --source and --source-map"
  end
  local which = count < #paths and count .. " of them" or count > 1 and "them" or "it"
  local directory = util.to_shell { common:match "^(.+)/$" or "/" }
  return ("--source %s would find %s"):format(text.printable(directory), which)
end

---A reader of source files that stays under one directory.
---@param directory string
---@param maps string[]? each "FROM=TO": paths under FROM are looked for under TO, which if relative is under the directory
---@return profkit.Sources
return function(directory, maps)
  local kind, _, real = system.inspect(directory)
  if kind ~= "directory" or not real then
    util.raise("%s: no such directory", directory)
  end
  local parsed = util.map(maps or {}, function(map)
    local from, to = map:match "^(.-)/*=(.*)"
    if not from then
      util.raise("a source map is FROM=TO, not %s", text.quote(map))
    end
    return { from = from, to = to ~= "" and to or "." }
  end)
  return setmetatable({ root = real:gsub("/$", "") .. "/", maps = parsed }, Sources)
end
