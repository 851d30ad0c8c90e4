--- Keeps the cost that has a label, such as `thread=main`.

local pk = require "profkit"

---@type profkit.Filter
return {
  about = "keep the cost with this label, such as thread=main; `info` lists the labels",
  argument = "KEY=VALUE",
  apply = function(profile, label)
    local wanted = label
    if type(label) ~= "table" then
      local key, value = tostring(label):match "^([^=]+)=(.*)"
      if not key then
        return nil, "expected KEY=VALUE, not " .. pk.text.quote(label)
      end
      wanted = { [key] = value }
    end
    local found = false
    local result = profile:rewrite {
      labels = function(labels)
        for key, value in pairs(wanted) do
          if labels[key] ~= tostring(value) then
            return false
          end
        end
        found = true
        return true
      end,
    }
    return found and result
      or result:with_warning(
        ("no cost has the label %s; the report info lists the labels"):format(pk.text.quote(label))
      )
  end,
}
