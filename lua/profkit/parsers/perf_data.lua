--- perf.data, as `perf record` writes it to a file or a pipe. perf_data/header.lua reads what
--- describes the recording, and perf_data/reader.lua turns its records into a profile.

local module = ...

---@type profkit.Parser
local perf_data = { about = "what `perf record` writes, with the binaries that it names" }

function perf_data.detect(head)
  return head:find "^PERFILE2" ~= nil or head:find "^2ELIFREP" ~= nil
end

function perf_data.parse(input, options)
  return require(module .. ".reader")(input, options)
end

return perf_data
