--- The two flame graphs of one metric, in as much detail as the page has room for.

local frames_of = require "profkit.reports.shared.frames"
local paints = require "profkit.reports.shared.paints"

local THRESHOLDS = { 0, 0.001, 0.01, 0.1, 1 } -- percent
local INVERTED_DEPTH, INVERTED_THRESHOLD = 500, 0.01

---@param profile profkit.Profile
---@param options table for `frames_of`, with the threshold to try first
---@param max_frames integer
---@return profkit.Frames
local function frames_within(profile, options, max_frames)
  local frames = frames_of(profile, options)
  for _, threshold in ipairs(THRESHOLDS) do
    if frames.count > max_frames and threshold > options.threshold then
      options.threshold = threshold
      frames = frames_of(profile, options)
    end
  end
  return frames
end

---An inverted tree can be as large as all the stacks written out.
---@param frames profkit.Frames top-down
---@param max_frames integer
---@return boolean
local function inverted_fits(frames, max_frames)
  for i = 1, frames.count do
    max_frames = max_frames - ((frames.self[i] ~= 0 or frames.base) and frames.depth[i] or 0)
    if max_frames < 0 then
      return false
    end
  end
  return not frames.pruned
end

---@param page profkit.Page
---@param frames profkit.Frames
---@param lists string[]
---@return table
local function packed(page, frames, lists)
  local pack, last = page.pack, frames.count
  local columns = { count = last + 1, fn = pack:numbers(frames.fn, 0, last, page.catalog.id) }
  for _, list in ipairs(lists) do
    columns[list] = frames[list] and pack:numbers(frames[list], 0, last)
  end
  if frames.width ~= frames.total then
    local own = {}
    for i = 0, last do
      own[i] = paints.by_figures(frames, i)
    end
    columns.width = pack:numbers(frames.width, 0, last)
    columns.paint = pack:numbers(own, 0, last, page.catalog.word)
  end
  return {
    frames = columns,
    notes = frames.notes,
    estimated = frames.estimated,
    pruned = frames.pruned,
  }
end

---@param page profkit.Page
---@param profile profkit.Profile
---@param max_frames integer
---@return table top_down
---@return table inverted
return function(page, profile, max_frames)
  local base = page.diff and page.diff.base
  local top_down = frames_within(profile, { threshold = 0, base = base }, max_frames)
  local inverted = frames_within(profile, {
    threshold = inverted_fits(top_down, max_frames) and 0 or INVERTED_THRESHOLD,
    inverted = true,
    depth = INVERTED_DEPTH,
    base = base,
  }, max_frames // 4)
  return packed(page, top_down, { "depth", "self", "total", "base" }),
    packed(page, inverted, { "depth", "total", "base" })
end
