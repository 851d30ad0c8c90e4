--- Removes a source root from the paths that are under it. An absolute one is also removed from
--- modules, names and labels.

local pk = require "profkit"

---@type profkit.Filter
return {
  about = "remove a directory from the start of source paths",
  needs = {},
  argument = "DIRECTORY",
  apply = function(profile, prefix)
    local root, found = tostring(prefix):match "^(.*[^/\\])" or "", false
    local result = profile:rewrite {
      file = function(path)
        local rest = path:sub(1, #root) == root and path:match("^[/\\]+(.+)", #root + 1) or nil
        found = found or rest ~= nil
        return rest
      end,
    }
    local mended = root == "" and result
      or result:replace_text(root, function(text)
        return pk.text.without_directory(text, root)
      end)
    if found or mended ~= result then
      return mended
    end
    return result:with_warning("no source path is under " .. pk.text.quote(prefix))
  end,
}
