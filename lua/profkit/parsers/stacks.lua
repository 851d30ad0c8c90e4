--- The stacks that bpftrace, bcc, DTrace and SystemTap print: a frame on each line, leaf first, then
--- a value. Each tool's records have a reader in stacks/, and stacks/records.lua makes the profile.

local module = ...
local pk = require "profkit"

---For each tool, a text that is quick to look for, and then patterns for the start of a line. Where
---the text is common in other formats, only the first bytes are searched.
-- stylua: ignore
local SIGNS = {
  { tool = "bpftrace", text = "]:",
    "@[%w_]*%[[^\n]*%]:%s", "@[%w_]*%[[^\n]*\n.-\n ?[],})][^\n]*:%s" },
  { tool = "dtrace", text = "FUNCTION:NAME", " *CPU +ID +FUNCTION:NAME" },
  { tool = "dtrace", text = "`",
    " +[^%s`]+`%S[^\n]*\n%s+%d+%s*\n", "   +[%w_.+-]+`%S[^\n]*\n   +[%w_.+-]+`" },
  { tool = "dtrace", text = "              0x", " +0x%x+%s*\n +%d+%s*\n" },
  { tool = "bcc", text = "    -   ", " +%-   +%S[^\n]*\n +%d+%s" },
  { tool = "bcc", text = "    waker: ", "    waker: " },
  { tool = "bcc", text = " functions for ", "Tracing %d+ functions for " },
  { tool = "bcc", text = "\n    ", within = 4096,
    "  [%a_[][^\n]*\n    %d+\r?\n\r?\n", "    %S[^\n]* %[%d+%]\r?\n    %d+%s" },
  { tool = "systemtap", text = "\n\t", within = 16384, " ?%S[^\n]*\n\t%d+%s*\n" },
}

---Linux gives BPF no more frames of a stack than this.
local MAX_FRAMES = { bpftrace = 127, bcc = 127 }

---@param head string
---@return string?
local function tool_of(head)
  for _, sign in ipairs(SIGNS) do
    local top = sign.within and head:sub(1, sign.within) or head
    if top:find(sign.text, 1, true) and pk.text.has_line(top, table.unpack(sign)) then
      return sign.tool
    end
  end
end

---@type profkit.Parser
local stacks = { about = "the stacks that bpftrace, bcc, DTrace and SystemTap print" }

function stacks.detect(head)
  return tool_of(head) ~= nil
end

function stacks.parse(input)
  local builder <close> = input:builder { metrics = {} }
  local tool = tool_of(input:peek(64 * 1024)) or "bcc"
  local records = require(module .. ".records")(input, builder, MAX_FRAMES[tool])
  require(module .. "." .. tool)(input, builder, records)
  return records.finish()
end

return stacks
