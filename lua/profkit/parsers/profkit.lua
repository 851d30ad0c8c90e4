--- profkit's own format, which holds a profile whole.

---@type profkit.Parser
return {
  about = "profkit's own files, which hold everything",
  detect = function(head)
    return head:find "^\x89profkit"
  end,
  parse = function(input, options)
    local profile = require("profkit.model.saved").read(input, input.needs)
    if input:peek(1) ~= "" then
      input:fail "something follows the profile; to add profiles, name each file"
    end
    for _, address in pairs(profile._addresses or {}) do
      if address then -- where to look is the reader's to say, and not the file's
        address.symbols = options and options.symbols
      end
    end
    return profile
  end,
}
