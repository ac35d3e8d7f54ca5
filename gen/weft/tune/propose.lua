--- Chooses which knobs a sweep tries next. It climbs from the best so far, one knob at a time, and
--- draws at random once there is no such step left.
local knobs = require("weft.tune.knobs")

local propose = {}

--- A smaller gain in one race is as likely to be chance.
local PROMISE = 0.98
--- Draws in a row that give nothing new, after which there is taken to be nothing left.
local MOST_MISSES = 40

---@class Candidate
---@field knobs Knobs
---@field label string its knobs as text
---@field code string
---@field ratio? number its time over the default's, once it has raced
---@field failure? string
---@field laps? number[] seconds in its latest race
---@field least? number of those
---@field symbol? string these two are a CPU's, once it is compiled
---@field object? string

--- One kernel's candidates. No two have the same code.
---@class Field
---@field kernel Kernel
---@field site Site
---@field candidates Candidate[] the default first
---@field seen table<string, true> labels, and code

--- Enters a candidate, unless its code is already there.
---@param field Field
---@param values Knobs
---@return Candidate?
function propose.add(field, values)
  local label = knobs.print(values)
  if field.seen[label] then
    return nil
  end
  local code = knobs.code(field.kernel, field.site.target, values, field.site.group)
  local candidate = not field.seen[code] and { knobs = values, label = label, code = code } or nil
  field.seen[label], field.seen[code] = true, true
  field.candidates[#field.candidates + 1] = candidate
  return candidate
end

--- The candidates that seem to beat the default, best first.
---@param field Field
---@return Candidate[]
function propose.leaders(field)
  local leaders = {}
  for _, candidate in ipairs(field.candidates) do
    local leads = not candidate.failure and (candidate.ratio or 1) < PROMISE
    leaders[#leaders + 1] = leads and candidate or nil
  end
  table.sort(leaders, function(a, b)
    return a.ratio < b.ratio
  end)
  return leaders
end

--- The same knobs with one changed, or with nil unset.
---@param values Knobs
---@param name string
---@param value? integer
---@return Knobs
function propose.with(values, name, value)
  local changed = {}
  for key, old in pairs(values) do
    changed[key] = old
  end
  changed[name] = value
  return changed
end

--- Gains from different knobs often add up, so the best takes on those of the next few.
---@param leaders Candidate[]
---@return Knobs[]
local function blends(leaders)
  local all, blend = {}, leaders[1] and leaders[1].knobs
  for i = 2, math.min(#leaders, 4) do
    for name, value in pairs(leaders[i].knobs) do
      blend = propose.with(blend, name, blend[name] or value)
    end
    table.insert(all, blend)
  end
  return all
end

--- Each change of one knob, with the settings that have raced least first.
---@param field Field
---@param space Knob[]
---@param centre Knobs
---@return Knobs[]
local function steps(field, space, centre)
  local all, ranks = {}, {}
  for k, knob in ipairs(space) do
    local name, values = knob[1], knob[2]
    for v = 1, #values + 1 do
      local step, raced = propose.with(centre, name, values[v]), 0
      for _, candidate in ipairs(field.candidates) do
        raced = raced + (candidate.knobs[name] == values[v] and 1 or 0)
      end
      all[#all + 1], ranks[step] = step, (raced * 100 + v) * 100 + k
    end
  end
  table.sort(all, function(a, b)
    return ranks[a] < ranks[b]
  end)
  return all
end

---@param space Knob[]
---@return Knobs
local function draw(space)
  local values = {}
  for _, knob in ipairs(space) do
    values[knob[1]] = knob[2][math.random(2 * #knob[2])]
  end
  return values
end

--- Enters up to `count` new candidates.
---@param field Field
---@param count integer
---@return Candidate[]
function propose.batch(field, count)
  local space, leaders, batch = assert(knobs.space(field.site.target)), propose.leaders(field), {}
  local centre = leaders[1] and leaders[1].knobs or {}
  for _, list in ipairs({ blends(leaders), steps(field, space, centre) }) do
    for _, values in ipairs(list) do
      batch[#batch + 1] = #batch < count and propose.add(field, values) or nil
    end
  end
  math.randomseed(#field.candidates)
  local misses = #batch > 0 and MOST_MISSES or 0
  while #batch < count and misses < MOST_MISSES do
    local candidate = propose.add(field, draw(space))
    batch[#batch + 1], misses = candidate, candidate and 0 or misses + 1
  end
  return batch
end

return propose
