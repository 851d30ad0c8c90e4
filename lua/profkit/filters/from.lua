--- Makes a function the root, at its outermost frame, and drops the stacks without it.

---@type profkit.Filter
return {
  about = "keep the stacks through these functions, and start them there",
  needs = {},
  argument = "SELECTOR",
  apply = function(profile, wanted)
    return profile:rewrite { from = wanted }
  end,
}
