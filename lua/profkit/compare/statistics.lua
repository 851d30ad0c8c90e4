--- Textbook statistics: Student's t, means, medians and ranks.

local statistics = {}

local NORMAL = 400 -- degrees of freedom at which Student's t is as good as the normal law

---The chance that |t| is larger, for whole degrees of freedom, where the integral is a finite sum.
---@param t number
---@param freedom integer
---@return number
function statistics.tail(t, freedom)
  local angle = math.atan(t / math.sqrt(freedom))
  local is_odd, cosine = freedom % 2 == 1, math.cos(angle)
  local sum, term = 0, is_odd and cosine or 1
  for power = is_odd and 1 or 0, freedom - 2, 2 do
    sum, term = sum + term, term * cosine * cosine * (power + 1) / (power + 2)
  end
  return 1 - (is_odd and (angle + math.sin(angle) * sum) * 2 / math.pi or math.sin(angle) * sum)
end

local criticals = {}

---The |t| that is passed with at most this chance. Chances are rounded down to a few hundred
---steps, so that thousands of functions share their answers.
---@param chance number
---@param freedom number
---@return number
function statistics.critical(chance, freedom)
  freedom = math.floor(math.max(math.min(freedom, NORMAL), 1) + 0.5)
  local step = math.ceil(-4 * math.log(math.max(chance, 1e-12), 2))
  local key = step * 1000 + freedom
  if not criticals[key] then
    local low, high = 0.0, 30.0 -- as logarithms
    for _ = 1, 40 do
      local middle = (low + high) / 2
      if statistics.tail(math.exp(middle) - 1, freedom) > 2 ^ (-step / 4) then
        low = middle
      else
        high = middle
      end
    end
    criticals[key] = math.exp(high) - 1
  end
  return criticals[key]
end

---The mean of `values[first]` to `values[last]`, and the sum of their squared distances from it.
---Equal integers give that integer, and exactly 0.
---@param values number[]
---@param first integer
---@param last integer
---@return number mean
---@return number squares
function statistics.mean(values, first, last)
  local origin, sum, squares = values[first], 0.0, 0.0
  if first == last then
    return origin, 0
  end
  for i = first + 1, last do
    sum = sum + (values[i] - origin)
  end
  local offset = sum / (last - first + 1)
  for i = first, last do
    squares = squares + (values[i] - origin - offset) ^ 2
  end
  if squares <= (origin * 1e-12) ^ 2 then
    for i = first, last do
      if math.type(values[i]) == "float" then
        squares = 0 -- the rounding errors of scaling are not noise
      end
    end
  end
  return origin + (math.tointeger(offset) or offset), squares
end

---Sorts the list. With no values the median is 0.
---@param values number[]
---@return number
function statistics.median(values)
  table.sort(values)
  local count = #values
  return count > 0 and values[(count + 1) // 2] / 2 + values[count // 2 + 1] / 2 or 0
end

---A new list of some numbers, the one with the largest size first; of equal sizes, the smaller number.
---@param numbers integer[]
---@param sizes table<integer, number> by number
---@return integer[]
function statistics.ranked(numbers, sizes)
  local ranked = table.move(numbers, 1, #numbers, 1, {})
  table.sort(ranked, function(a, b)
    return sizes[a] > sizes[b] or (sizes[a] == sizes[b] and a < b)
  end)
  return ranked
end

---The median of a measured variance, as a share of the true one (after Wilson and Hilferty).
---@param freedom integer
---@return number
function statistics.median_variance(freedom)
  return (1 - 2 / (9 * freedom)) ^ 3
end

return statistics
