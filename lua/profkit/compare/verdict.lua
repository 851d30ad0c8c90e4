--- Whether a comparison stays within an allowance: passed, failed or inconclusive, and why.

local Changes = require "profkit.compare.changes"
local blame = require "profkit.compare.blame"
local layout = require "profkit.compare.layout"
local text = require "profkit.base.text"
local units = require "profkit.base.units"
local util = require "profkit.base.util"

local MOST_DOUBTS = 5 -- on a noisy machine there is one for every large function
local MUST_CATCH = 0.5 -- of the base total: runs that would miss such a rise cannot pass

---@class profkit.Reason
---@field verdict "failed"|"inconclusive"
---@field kind "self"|"inclusive"|"total"|"calls"|"budget"|"cut off"|"noise"|"outliers"
---@field message string
---@field name? string of the function
---@field file? string
---@field is_new? boolean
---@field change? number
---@field estimated? true the change is an estimate
---@field runs_needed? integer a side, to settle what is inconclusive

---@class profkit.Verdict
---@field verdict "passed"|"failed"|"inconclusive"
---@field reasons profkit.Reason[] for that verdict
---@field total? profkit.Change
---@field detectable? number the smallest rise of the total that would have failed, 4 times in 5
---@field runs_needed? integer a side, to settle all that is inconclusive
---@field notes string[]

---@param diff profkit.Diff
---@param percent number
---@param reason table a reason with no message yet
---@param claim string such as "f is slower"
---@param via string?
---@return profkit.Reason
local function worded(diff, percent, reason, claim, via)
  reason.message = ("%s: %s, %s of the base total (%s%% is allowed)%s"):format(
    claim,
    (reason.estimated and "~" or "") .. layout.signed(reason.change, diff.unit),
    layout.signed_share(reason.change, diff.total.base),
    units.exact(percent),
    via and ", by way of " .. via or ""
  )
  if reason.runs_needed then
    local advice = "%s; that is within the noise, and about %s a side would settle it"
    reason.message = advice:format(reason.message, text.plural(reason.runs_needed, "run"))
  end
  return reason
end

---@param diff profkit.Diff
---@param ranking profkit.Ranking
---@param percent number
---@param verdict "failed"|"inconclusive"
---@return profkit.Reason[]
local function increases(diff, ranking, percent, verdict)
  local changes, is_real, reasons = ranking.changes, verdict == "failed", {}
  local allowed, noise = math.abs(diff.total.base) * percent / 100, changes.noise
  local verb, slower = is_real and "is" or "may be", layout.word("slower", diff.unit)
  local findings = blame(changes, { allowed = allowed, needs_proof = is_real })
  table.sort(findings, function(a, b)
    return a.change > b.change or (a.change == b.change and a.number < b.number)
  end)
  for i = 1, is_real and #findings or math.min(#findings, MOST_DOUBTS) do
    local finding = findings[i]
    local row, is_self = ranking:row(finding.number, finding.figure), finding.figure == "self"
    local claim = ("%s %s %s%s"):format(
      row.name,
      verb,
      row.status == "new" and "new" or slower,
      is_self and "" or ", with what it calls"
    )
    reasons[i] = worded(diff, percent, {
      verdict = verdict,
      kind = is_self and "self" or "inclusive",
      name = row.name,
      file = row.file,
      is_new = row.status == "new" or nil,
      change = finding.change,
      estimated = row[is_self and "self_estimated" or "estimated"] or nil,
      runs_needed = not is_real
          and noise:runs_needed(finding.series, finding.chance, finding.change)
        or nil,
    }, claim, row.via)
  end
  local change = changes.total.change
  if change > allowed * (1 + 1e-13) and (changes.total.status == "slower" or not is_real) then
    local reason = { verdict = verdict, kind = "total", change = change }
    if not is_real then
      reason.runs_needed = noise:runs_needed(changes.totals, Changes.ALPHA.whole, change, true)
    end
    table.insert(reasons, worded(diff, percent, reason, ("the total %s %s"):format(verb, slower)))
  end
  return reasons
end

---Calls to different functions cost different amounts, so the allowance is a share of each
---function's own count, not of the total.
---@param ranking profkit.Ranking
---@param percent number
---@return profkit.Reason[]
local function call_increases(ranking, percent)
  local changes, rows = ranking.changes, {}
  for number, status in ipairs(changes.status) do
    local row = status == "slower" and changes:row(number)
    if row and row.change > row.base * percent / 100 * (1 + 1e-13) then
      rows[#rows + 1] = row
    end
  end
  table.sort(rows, function(a, b)
    return a.change > b.change or (a.change == b.change and text.precedes(a.name, b.name))
  end)
  return util.map(rows, function(row)
    local message = ("%s is called more often: %s → %s, %s (%s%% is allowed)"):format(
      row.name,
      units.count(row.base),
      units.count(row.new),
      layout.signed_share(row.change, row.base),
      units.exact(percent)
    )
    -- stylua: ignore
    return {
      verdict = "failed", kind = "calls", message = message,
      name = row.name, file = row.file, change = row.change,
    }
  end)
end

---One slow run may be the machine's fault. Several slow runs, or one whose excess lies in a single
---function, suggest that the program is sometimes slow.
---@param diff profkit.Diff
---@return profkit.Reason?
local function slow_outliers(diff)
  local slow, name = {}, nil
  for _, outlier in ipairs(diff.outliers) do
    if outlier.side == "new" and outlier.factor > 1 then
      slow[#slow + 1], name = outlier, name or outlier.explained_by
    end
  end
  if name or slow[2] then
    local message = "%d of the %d new runs took far more than the others%s, so the program may "
      .. "sometimes be %s; compare %s with the rest by profkit diff"
    return {
      verdict = "inconclusive",
      kind = "outliers",
      name = name,
      message = message:format(
        #slow,
        diff.runs.new,
        name and ", in " .. name or "",
        layout.word("slower", diff.unit),
        slow[1].source or ("new run " .. slow[1].run)
      ),
    }
  end
end

---@param changes profkit.Changes
---@param detectable number the smallest rise of the total that stands out from the noise
---@param allowed number
---@return profkit.Reason?
local function too_noisy(changes, detectable, allowed)
  local total = changes.total
  local wanted = math.max(math.abs(total.base) * MUST_CATCH, 2 * allowed)
  local rules_out_a_rise = total.status == "faster"
  if detectable > wanted and wanted > 0 and not rules_out_a_rise then
    local needed = changes.noise:runs_needed(changes.totals, Changes.ALPHA.whole, wanted, true)
    local message = "these runs are too few or too noisy to show a rise of the total under %s; "
      .. "about %s a side would show one of %s"
    return {
      verdict = "inconclusive",
      kind = "noise",
      runs_needed = needed,
      message = message:format(
        units.percent(detectable, math.abs(total.base)),
        text.plural(needed, "run"),
        units.percent(wanted, math.abs(total.base))
      ),
    }
  end
end

---@param diff profkit.Diff
---@param ranking profkit.Ranking
---@param percent number
---@return profkit.Verdict
return function(diff, ranking, percent)
  local changes = ranking.changes
  local reasons = increases(diff, ranking, percent, "failed")
  if diff.metric == "calls" then
    local others = util.filter(reasons, function(reason)
      return reason.kind ~= "self" or reason.is_new
    end)
    reasons = util.joined(call_increases(ranking, percent), others)
  end
  local allowed = math.abs(diff.total.base) * percent / 100
  local detectable = changes.noise:smallest_rise(changes.totals, Changes.ALPHA.whole)
  if not reasons[1] then
    reasons = increases(diff, ranking, percent, "inconclusive")
    reasons[1] = reasons[1] or too_noisy(changes, detectable, allowed)
    reasons[#reasons + 1] = slow_outliers(diff)
  end
  local runs_needed
  for _, reason in ipairs(reasons) do
    runs_needed = reason.runs_needed and math.max(reason.runs_needed, runs_needed or 0)
      or runs_needed
  end
  local notes = util.joined(diff.notes, {})
  notes[1] = diff._is_noise_unknown and layout.USUAL_NOISE or notes[1]
  return {
    verdict = reasons[1] and reasons[1].verdict or "passed",
    reasons = reasons,
    total = changes.total,
    detectable = math.max(detectable, allowed),
    runs_needed = runs_needed,
    notes = notes,
  }
end
