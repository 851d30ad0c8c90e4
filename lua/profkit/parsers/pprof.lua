--- pprof's profile.proto, gzipped or raw.

local module = ...
local lpeg = require "lpeg"

local P, R, S = lpeg.P, lpeg.R, lpeg.S

-- There is no magic number, and fields come in any order. So skip the plain numbers and the value
-- types that are empty, and look for the start of a message. Each such start has a control byte,
-- which text would not.
local varint = R "\128\255" ^ -9 * R "\0\127"
local value_type = lpeg.Cmt(
  lpeg.Cp() * R "\2\22" * (S "\8\16" * varint) ^ 1,
  function(head, after, start)
    return after > start + head:byte(start)
  end
)
local first_fields = (S "\56\64\72\80\96\104\112\120" * varint + S "\10\90" * "\0") ^ -16
  * (
    S "\10\90" * value_type
    + "\18" * varint * S "\8\10\16\18"
    + S "\26\34\42" * varint * P "\8"
    + "\50\0"
  )

---@type profkit.Parser
local pprof = { about = "pprof's protocol buffers, as from Go, pprof-rs or Parca" }

function pprof.detect(head)
  return first_fields:match(head) ~= nil
end

function pprof.parse(input, options)
  return require(module .. ".read")(input, options)
end

return pprof
