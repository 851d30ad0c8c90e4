--- The limits that a program may change. docs/limits.md lists these and the fixed ones.

---@class profkit.Limits
---@field memory number bytes of distinct data in one profile
---@field time_log number bytes of its log of times, past which neighbouring events are merged
---@field spans number bytes of its spans and their arguments, past which only the longest are kept
return { memory = 4 * 2 ^ 30, time_log = 32 * 2 ^ 20, spans = 256 * 2 ^ 20 }
