--- Puts the page together: styles, what shows without scripts, the data, and the scripts.

local module = (...):match "^(.*)%."
local directory = select(2, ...):match "^.*[/\\]"

local assets = require "profkit.reports.shared.assets"
local caption = require "profkit.reports.shared.caption"
local data_of = require(module .. ".data")
local pk = require "profkit"
local static = require(module .. ".static")

-- stylua: ignore
local STYLES = {
  "styles/page.css", "styles/grid.css", "styles/detail.css", "styles/pictures.css",
  "styles/filters.css", "../shared/palette.css",
}

-- The policy has the browser refuse any request; the empty icon keeps it from asking for one.
local HEAD = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="profkit %s">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>%s</title>
<style>
%s</style>
</head>
<body>
]]

---@param profile profkit.Profile
---@param options table
---@param out profkit.Out
return function(profile, options, out)
  if options.source_map and not options.source then
    error("html: --source-map needs --source DIR", 0)
  end
  local reader = options.source and pk.sources(options.source, options.source_map)
  local title = pk.text.xml(caption.title(profile, options))
  out:write(HEAD:format(pk.version, title, assets.styles(directory, STYLES)))
  out:write(static.header(profile, options))
  local data, blobs = data_of(profile, options, out, reader)
  local json = pk.json.encode(data):gsub("<", "\\u003c")
  out:write('<main id="main">\n', static.top(profile, data.count), "</main>\n")
  for _, blob in ipairs(blobs) do
    blob:write(out)
  end
  out:write('<script type="application/json" id="profile">', json, "</script>\n")
  out:write(
    "<script>\n",
    assets.script(directory, "scripts/main.js"),
    "</script>\n</body>\n</html>\n"
  )
end
