--- The function that libFuzzer calls: the target that $TARGET names.
return require("spec.fuzz.targets")[os.getenv "TARGET"] or error "no such TARGET"
