std = "lua54"
max_line_length = false -- StyLua wraps code; an annotation cannot be wrapped
self = false
files["spec"] = { std = "+busted" }
