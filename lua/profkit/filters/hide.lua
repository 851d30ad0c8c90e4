--- Removes frames. A stack that is hidden whole goes to the function `(hidden)`.

---@type profkit.Filter
return {
  about = "remove these frames, and charge their cost to the caller",
  needs = {},
  argument = "SELECTOR",
  apply = function(profile, wanted)
    return profile:rewrite { hide = wanted }
  end,
}
