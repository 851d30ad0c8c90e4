#!/bin/sh
# types.sh LANGUAGE_SERVER: in a user's script, the editor's types know every built-in filter, and
# catch a misspelt method or field.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/project"
sed "s|^{|{ \"workspace.library\": [\"$PWD/lua\"],|" .luarc.json >"$work/project/.luarc.json"

cat >"$work/project/script.lua" <<'END'
local p = assert(require("profkit").load "profile")
p:focsu "main"
for _, row in ipairs(p:focus("main"):top()) do
  print(row.name, row.self, row.slef)
end
p:top():where(function(row)
  return row.total > row.totla
end):limti(3)
END
for file in lua/profkit/filters/*.lua; do
  echo "print(p.$(basename "$file" .lua))"
done >>"$work/project/script.lua"

"$1" --check "$work/project" --check_format=pretty --logpath="$work/log" --metapath="$work/meta" >"$work/said" || true
caught=$(sed -n 's/.*Undefined field `\(.*\)`.*/\1/p' "$work/said" | sort | xargs)
if [ "$caught" != "focsu limti slef totla" ]; then
  echo "Expected the undefined fields focsu limti slef totla, not: $caught" >&2
  echo "A filter's type goes in lua/meta/filters.lua." >&2
  exit 1
fi
