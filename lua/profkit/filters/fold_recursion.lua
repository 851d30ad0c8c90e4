--- Takes a stack back to a function's first frame when it is called again: a;b;a;c becomes a;c.

---@type profkit.Filter
return {
  about = "fold direct and indirect recursion into a function's first frame",
  needs = {},
  apply = function(profile)
    return profile:rewrite { fold_recursion = true }
  end,
}
