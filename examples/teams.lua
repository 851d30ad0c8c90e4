-- Cost per team. Time in Python's library is charged to the team whose code called it.
--     lua5.4 examples/teams.lua

local pk = require "profkit"

local p = assert(pk.load "examples/profiles/shop.pstats")
print(p:strip_prefix("/srv/app/shop"):owners { codeowners = "examples/CODEOWNERS" })
