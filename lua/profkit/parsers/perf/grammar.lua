--- The lines of `perf script`. Fields come in the order in which perf's builtin-script.c prints
--- them, and `-F` can leave out any:
---
---     comm pid/tid [cpu] misc tod time: period event: arguments FRAME trailer
---
--- With call chains, each FRAME has a line of its own, and so has the trailer. Nothing is quoted,
--- so some numbers are known only by the width that they are padded to.

local lpeg = require "lpeg"

local B, C, Cc, Cg, Cp, Ct = lpeg.B, lpeg.C, lpeg.Cc, lpeg.Cg, lpeg.Cp, lpeg.Ct
local P, R, S = lpeg.P, lpeg.R, lpeg.S

---@alias profkit.PerfSpan integer[] the first and last positions of a field in its line

---@class profkit.PerfHeader
---@field comm? string the thread's name
---@field pid? string
---@field tid? string
---@field cpu? profkit.PerfSpan
---@field tod? profkit.PerfSpan the date and time of day
---@field time? profkit.PerfSpan in seconds, with a fraction
---@field period? profkit.PerfSpan
---@field event? string
---@field rest integer where whatever follows these fields starts

---@class profkit.PerfFrame
---@field first integer where its address starts in the line
---@field address string
---@field symbol? string
---@field offset? string of the address within the function, in hex
---@field object? string an executable or library, or "inlined"
---@field trailer integer where the fields after it start

---@class profkit.PerfSourceLine
---@field file? string
---@field line? integer
---@field is_inlined? boolean

local grammar = {}

---A header's fields lie well within this, which bounds the search for the end of a thread's name.
local MAX_HEADER = 2048

local blank, digit, hex_digit = S " \t", R "09", R("09", "af")
local blanks, gap, digits, hex = blank ^ 0, blank ^ 1, digit ^ 1, hex_digit ^ 1
local word, word_end, line_end = (1 - blank) ^ 1, #blank + -1, blanks * -1

---Exactly `width` bytes: spaces, then at least one `character`.
local function padded(width, character)
  local column = character
  for _ = 2, width do
    column = (" " + character * #character) * column
  end
  return column
end

local function span(name, pattern)
  local last = Cp() / function(after)
    return after - 1
  end
  return Cg(Ct(Cp() * pattern * last), name)
end

local hex_column = padded(16, hex_digit) -- an address, or a weight

-- The trailer: registers, a branch's target, the branch stack, the instruction, the physical
-- address, page sizes and instructions per cycle. None of it is kept.

local branch_flags = "/" * S "MP-" * P "N" ^ -1 * "/" * S "X-" * "/" * S "A-" * "/"
local branch = ((1 - S " \t/") ^ 1 + ("/" - branch_flags)) ^ 1 * branch_flags
local page_size = " " * (digits * S "BKMG" + "N/A")
local ipc = gap * "IPC: "
local marked_trailer = " " * ("ABI:" * digit + "=> " + "ilen: " + "insn:" + "0x" * hex * S "/(")
  + ipc
local trailer = marked_trailer + " " * branch + hex_column ^ -1 * page_size ^ -2 * (ipc + line_end)

-- A frame: `address symbol+0xoffset (object)`. Symbols and objects may hold spaces and parentheses.

local in_parentheses = (1 - S "()") ^ 1
local balanced = (in_parentheses + "(" * in_parentheses ^ -1 * ")") ^ 1
local object_name = #S "/[" * balanced + (1 - S " ,&*()") ^ 1 -- not a list of parameters
local offset, absent = "+0x" * C(hex), Cc(nil)
local spaced_branch = " " * (1 - branch_flags - " (" - "+0x" * hex * " ") ^ 1 * branch_flags -- of C++ names
local before_trailer = #(trailer + spaced_branch)
local any_object = C(balanced) * ")" * word_end + C((1 - ")" * trailer) ^ 1) * ")"
local after_symbol = offset * (" (" * any_object + absent * before_trailer)
  + absent * " (" * C(object_name) * ")" * before_trailer
  + absent * absent * #trailer
local symbol = C(((1 - S " \t+") ^ 1 + (gap + "+" - offset * " (" - after_symbol)) ^ 1)

local function new_frame(first, address, name, start_offset, object, after)
  return {
    first = first,
    address = address,
    symbol = name,
    offset = start_offset,
    object = object,
    trailer = after,
  }
end

-- The usual form is tried first, for speed. Without "=" or "/", a symbol has no branch after it.
local usual = " " * -blank * C((1 - S "+=/") ^ 1) * offset * " (" * C(in_parentheses) * ")" * -1
local after_address = usual + absent * after_symbol + P " " ^ 1 * symbol * after_symbol
local frame = Cp() * C(hex) * word_end * after_address * Cp() / new_frame

---Matches a line that is a frame, however it is indented. Gives a profkit.PerfFrame.
grammar.frame = blanks * frame

-- On a header's line, the sample's own address is the last before the trailer: the event's
-- arguments, a data address and a weight come first.
local padded_address = hex * B(" " * hex_column) * word_end
local first_address = (blanks * (word - padded_address)) ^ 0 * blanks * Cp() * padded_address
local other_word = -marked_trailer * (gap * (word - padded_address))
local next_address = other_word ^ 0 * -marked_trailer * gap * Cp() * padded_address
local addresses = Ct(first_address * next_address ^ 0)

---The frame that ends a header's line, where there are no call chains.
---@param line string
---@param from integer where the header's fields end
---@return profkit.PerfFrame?
function grammar.frame_in_header(line, from)
  local starts = addresses:match(line, from)
  if starts then
    return frame:match(line, starts[#starts])
  end
  local unpadded = from > 1 and frame:match(line, from) -- the spaces may have been squeezed
  return unpadded and unpadded.object and unpadded or nil
end

-- A header. A thread's name may hold anything, so it ends where the fields after it first fit.

local function field(pattern)
  return pattern * word_end * blanks
end

local id = P "-" ^ -1 * digits
local pid_and_tid = Cg(id, "pid") * "/" * Cg(id, "tid")
-- With -L, the CPU has no brackets.
local ids_and_cpu = pid_and_tid
    * gap
    * span("cpu", digits)
    * B(" " * padded(3, digit))
    * -B(padded(10, digit))
  + Cg(digits, "tid")
    * B(padded(5, digit))
    * #(" " * padded(3, digit) * word_end)
    * gap
    * span("cpu", digits)
local ids, cpu = field(pid_and_tid + Cg(id, "tid")), field("[" * span("cpu", id) * "]")
-- The field misc: letters for kernel, user, hypervisor or guest, and for the kind of record.
local misc = S "KUHGg" * S "MESp" ^ -2
local thread = (field(ids_and_cpu) + ids * cpu ^ -1 + cpu) * field(misc) ^ -1
  + misc * "     " * blanks
local date = digits * "-" * digits * "-" * digits
local tod = field(span("tod", date * " " * digits * ":" * digits * ":" * digits * "." * digits))
local time = field(span("time", digits * "." * digits) * ":")
local not_event = (P "ilen" + "insn" + "IPC") * ": "
local event = -not_event * field(Cg((1 - blank - ":" * word_end) ^ 1, "event") * ":")
local number = span("period", digits) * -B(hex_column)
local padded_period = field(number * B(padded(10, digit)))
local period = padded_period + field(number) * #(event + hex * gap + -1)
local rest = Cg(Cp(), "rest")

local function header(fields)
  local comm = (blanks * (1 - blank) - gap * fields) ^ 1
  return Ct(blanks * (fields + Cg(comm, "comm") * gap * fields) * rest)
end

-- With no time after it, only its width tells a period from a thread's id.
local untimed = padded_period + (thread * tod ^ -1 + tod) * padded_period ^ -1
local data_column = hex * B(hex_column)
local full_header = header(thread ^ -1 * tod ^ -1 * time * period ^ -1 * event ^ -1)
  + header(-data_column * untimed * event)
local event_alone = header(event * (-1 + #data_column))
local minimal_header = header(#data_column + untimed * (-1 + #data_column))
  + Ct(blanks * Cg((blanks * word) ^ 1, "comm") ^ -1 * blanks * rest)

local source_code = "|" * digits * word_end -- from `-F +srccode`; what follows may look like anything

---Reads a header that has a time or an event, and so can be told from other text.
---@param line string
---@return profkit.PerfHeader?
function grammar.full_header(line)
  if
    not (line:find(": ", 1, true) or line:find(":\t", 1, true) or line:find("^:", -1))
    or source_code:match(line)
  then
    return nil
  end
  return full_header:match(line:sub(1, MAX_HEADER))
    or #line < MAX_HEADER and event_alone:match(line)
    or nil
end

---Reads a header that has neither. Any text fits, as it may be a thread's name.
---@param text string
---@return profkit.PerfHeader?
function grammar.minimal_header(text)
  return #text < MAX_HEADER and minimal_header:match(text) or nil
end

-- Other lines.

local line_number = ":" * digits * word_end
local file_and_line = Cg((1 - line_number) ^ 1, "file") * ":" * Cg(digits / tonumber, "line")
local object_offset = "[" * hex * "]" * word_end -- printed where there is no debugging information
local inlined = (1 - P " (inlined)") ^ 0 * Cg(Cc(true), "is_inlined") * " (inlined)"

---Matches what `-F +srcline` prints under a frame. Gives a profkit.PerfSourceLine.
grammar.source_line = "  "
  * -blank
  * Ct((file_and_line + (1 - object_offset) ^ 1 * object_offset + "??") * inlined ^ -1)

local record = (blanks * (word - "PERF_RECORD_" - padded_address)) ^ 0 * blanks * "PERF_RECORD_"

---Matches a record that is not a sample, as from --show-task-events. Gives its type.
grammar.record = -source_code * record * C((R "AZ" + "_") ^ 1)

local namespaces = gap * P "[" ^ -1 * digits * "/" * R "az" ^ 1 * ": "
local disassembly = "\t"
  * (hex * "\t" + (1 - blank - hex * word_end) * (1 - ":" * word_end) ^ 0 * ":")
local trailer_line = -line_end * (trailer + spaced_branch)

---Matches what is not kept: a comment, a record, or a further line of a sample or a record.
grammar.ignored = P "#" + record + namespaces + source_code + disassembly + trailer_line

return grammar
