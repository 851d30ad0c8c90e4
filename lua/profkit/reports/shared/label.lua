--- The shortener of names, whose short forms label.js fits in the browser.

local names = require("profkit").names

return { short_names = names.short_names, fit = names.fit }
