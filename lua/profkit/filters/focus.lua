--- Keeps the stacks that pass through a function.

---@type profkit.Filter
return {
  about = "keep the stacks through these functions",
  needs = {},
  argument = "SELECTOR",
  apply = function(profile, wanted)
    return profile:rewrite { path = { { frame = wanted } } }
  end,
}
