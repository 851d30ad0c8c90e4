--- Shares the cost of a .cpuprofile's nodes among the lines that V8 counted ticks on.

local math_type = math.type

---A node's cost on one line.
---@class profkit.cpuprofile.LineCost
---@field line? integer
---@field cost number

---V8 may take more samples than it counts ticks; and a line above the function's is that of inlined
---code, maybe from another file. That cost comes last, with no line. Whole costs stay whole.
---@param tree profkit.cpuprofile.Tree
---@param costs profkit.cpuprofile.Costs
---@param visit fun(index: integer, parts: profkit.cpuprofile.LineCost[]) gets each node with lines
return function(tree, costs, visit)
  local indexes, lines, counts = tree.ticks.indexes, tree.ticks.lines, tree.ticks.counts
  local after = 1
  while indexes[after] do
    local index, first, ticks = indexes[after], after, 0.0
    while indexes[after] == index do
      ticks, after = ticks + (counts[after] > 0 and counts[after] or 0), after + 1
    end
    local cost, first_line = costs.sums[index], tree.first_lines[tree.functions[index]]
    local all_ticks = math.max(ticks, costs.counts[index])
    if cost > 0 and first_line and all_ticks < 2 ^ 53 then
      local parts, ticks_so_far, shared = {}, 0.0, 0
      for i = first, after - 1 do
        local line = lines[i]
        local is_own = math_type(line) == "integer" and line >= first_line and line < 1 << 31
        if is_own and counts[i] > 0 then
          ticks_so_far = ticks_so_far + counts[i]
          local share = cost
          if ticks_so_far < all_ticks then
            share = cost * ticks_so_far / all_ticks
            share = math_type(cost) == "integer" and math.floor(share + 0.5) or share
          end
          parts[#parts + 1], shared = { line = line, cost = share - shared }, share
        end
      end
      if shared ~= cost then
        parts[#parts + 1] = { cost = cost - shared }
      end
      visit(index, parts)
    end
  end
end
