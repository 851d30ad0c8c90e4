--- Tells a binary from another build of it, where a profile has no build id. Inodes are reused, and
--- copying a profile changes its date, but in the right binary a return address follows a call.

local lpeg = require "lpeg"

local B, P, R = lpeg.B, lpeg.P, lpeg.R

local X86, X86_64, ARM64 = 3, 62, 183 -- ELF's numbers for machines
local LONGEST_CALL = 7
local MOST_CHECKED = 1000
---A coroutine's first frame returns to where there was no call.
local TOLERATED_SHARE = 0.05

---An indirect call is FF, a byte that says how the target is addressed, and up to five more.
-- stylua: ignore
local X86_CALL = P(LONGEST_CALL) * (
  B("\xe8" * P(4))
  + B("\xff" * R("\x10\x17", "\xd0\xd7"))
  + B("\xff" * (R "\x50\x57" + "\x14") * 1)
  + B("\xff\x54" * P(2))
  + B("\xff" * (R "\x90\x97" + "\x15") * 4)
  + B("\xff" * lpeg.S "\x14\x94" * 5)
)
---BL, and BLR with or without authentication, by their highest bytes.
local ARM64_CALL = P(LONGEST_CALL) * (B(R "\x94\x97") + B("\x3f" * R "\xd6\xd7"))
local CALLS = { [X86] = X86_CALL, [X86_64] = X86_CALL, [ARM64] = ARM64_CALL }

---Whether the code in an ELF file has calls that return to these offsets. True where that cannot
---be told.
---@param path string
---@param offsets integer[]
---@return boolean
return function(path, offsets)
  local file <close> = io.open(path, "rb")
  local header = file and file:read(20) or ""
  local call = #header == 20 and CALLS[("<I2"):unpack(header, 19)]
  if not (file and call) then
    return true
  end
  local checked, misfits = 0, 0
  for i = 1, #offsets, #offsets // MOST_CHECKED + 1 do
    local code = file:seek("set", offsets[i] - LONGEST_CALL) and file:read(LONGEST_CALL)
    checked, misfits = checked + 1, misfits + (call:match(code or "") and 0 or 1)
  end
  return misfits <= TOLERATED_SHARE * checked
end
