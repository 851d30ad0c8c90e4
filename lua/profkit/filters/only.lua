--- Hides every frame but some: "only my code".

---@type profkit.Filter
return {
  about = "hide all frames but these",
  needs = {},
  argument = "SELECTOR",
  apply = function(profile, wanted)
    return profile:rewrite { only = wanted }
  end,
}
