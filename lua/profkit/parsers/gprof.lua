--- The text that gprof prints: a flat profile, a call graph or both, in GNU's layout or BSD's.

local module = ...
local pk = require "profkit"

---GNU's gmon.out starts with a name; BSD's has a version after two addresses and a size.
---@param head string
---@return boolean
local function is_raw(head)
  local function is_bsd_version(at)
    return head:sub(at, at + 3) == "\x79\x18\5\0" or head:sub(at, at + 3) == "\0\5\x18\x79"
  end
  return head:find "^gmon[\0\1]\0\0[\0\1]" ~= nil or is_bsd_version(13) or is_bsd_version(21)
end

---@type profkit.Parser
local gprof = { about = "the flat profile and call graph that gprof prints" }

function gprof.detect(head)
  return is_raw(head)
    or pk.text.has_line(
      head,
      "Each sample counts as %d",
      "granularity: each sample hit covers",
      " *time +seconds +seconds +calls ",
      " *%% +(%a+) +%1 +calls +/call +/call +name",
      "index +%% ?time +self ",
      "index +%% +self +children +called +name"
    )
end

function gprof.parse(input)
  if is_raw(input:peek(24)) then
    local message =
      "this is gprof's raw data; turn it into text with: gprof PROGRAM %s > profile.gprof"
    return nil, message:format(input.name)
  end
  return require(module .. ".model")(input)
end

return gprof
