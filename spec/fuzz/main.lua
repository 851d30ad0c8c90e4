--- The function that libFuzzer calls: the target that $TARGET names.
return assert(require("spec.fuzz.targets")[os.getenv "TARGET"], "no such TARGET")
