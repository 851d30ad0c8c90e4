--- Makes a function a leaf, at its outermost frame.

---@type profkit.Filter
return {
  about = "charge all that is below these functions to them",
  needs = {},
  argument = "SELECTOR",
  apply = function(profile, wanted)
    return profile:rewrite { prune = wanted }
  end,
}
