--- A warning about 0.0% of a profile could not change anyone's conclusion, so it is not given.

---Whether a share, from 0 to 1, is known and would be shown as 0.0%.
---@param share number?
---@return boolean
return function(share)
  return share ~= nil and math.abs(share) < 0.0005
end
