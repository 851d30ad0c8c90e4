--- The limits that a program may change. docs/limits.md lists these and the fixed ones.

---@class profkit.Limits
---@field memory number bytes of distinct data in one profile
return { memory = 4 * 2 ^ 30 }
