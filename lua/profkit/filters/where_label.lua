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
    if found then
      return result
    end
    local asked = {}
    for key, value in pairs(wanted) do
      asked[#asked + 1] = pk.text.quote(("%s=%s"):format(key, value))
    end
    table.sort(asked, pk.text.precedes)
    local message = "no cost has the label %s; the report info lists the labels"
    return result:with_warning(message:format(table.concat(asked, " with ")))
  end,
}
