--- Sweeps one kernel: heats of new candidates, then a final against the default.
local builds = require("weft.tune.builds")
local host = require("weft.host")
local knobs = require("weft.tune.knobs")
local propose = require("weft.tune.propose")
local race = require("weft.tune.race")
local text = require("weft.text")

local sweep = {}

local FIRST_HEAT, LARGEST_HEAT = 4, 16
local HEAT_LAPS, HEAT_SECONDS_EACH = 2, 0.012
local FINALISTS, FINAL_LAPS, FINAL_SHARE = 2, 7, 0.1
--- A winner's best lap takes at most this much of the default's, which covers what differs from
--- one process to the next.
local MARGIN = 0.97
--- It also takes at most this much of the default's time in every lap but one, so its gain is more
--- than the noise in this process.
local LAP_MARGIN = 0.98

--- What a sweep has learnt so far: for each candidate's knobs, its ratio or why it failed.
---@alias Notes table<string, number|string>

---@class SweepOptions
---@field seconds number
---@field most integer candidates, with the default
---@field notes any those of an interrupted sweep
---@field on_heat fun(notes: Notes)

---@class Swept
---@field entry TunedEntry
---@field candidates {knobs: string, seconds: number?, failure: string?}[]

---@param number number
---@return number
local function rounded(number)
  local near = assert(tonumber(("%.4g"):format(number)))
  return math.tointeger(near) or near
end

---@param field Field
---@param notes any
local function recall(field, notes)
  notes = type(notes) == "table" and notes or {}
  for _, label in ipairs(text.sorted_keys(notes)) do
    local values, note = knobs.parse(tostring(label)), notes[label]
    local candidate = not knobs.unknown(field.site.target, values) and propose.add(field, values)
    if candidate and type(note) == "number" then
      candidate.ratio = note
    elseif candidate then
      candidate.failure = tostring(note)
    end
  end
end

---@param field Field
---@return Notes
local function notes_of(field)
  local notes = {}
  for i = 2, #field.candidates do
    local candidate = field.candidates[i]
    notes[candidate.label] = candidate.failure or rounded(candidate.ratio)
  end
  return notes
end

--- Races these against the default, and updates their ratios.
---@param field Field
---@param others Candidate[]
---@param laps integer
---@param seconds number
---@return number? memcpy_seconds, string? failure
local function run(field, others, laps, seconds)
  local default = field.candidates[1]
  local racers = { default, table.unpack(others) }
  local copy, failure = race.run(field.site, field.kernel, racers, laps, seconds)
  for _, racer in ipairs(copy and racers or {}) do
    if not racer.failure then
      local ratio = racer.least / default.least
      racer.ratio = laps == HEAT_LAPS and math.sqrt(ratio * (racer.ratio or ratio)) or ratio
    end
  end
  return copy, failure
end

--- Each heat is sized by what the last one cost, to leave time for the final.
---@param field Field
---@param options SweepOptions
---@return number? memcpy_seconds, string? failure
local function heats(field, options)
  local stop, size = host.now() + options.seconds * (1 - FINAL_SHARE), FIRST_HEAT
  local copy, failure
  repeat
    local start = host.now()
    local batch = propose.batch(field, math.min(size, options.most - #field.candidates))
    if #batch == 0 and copy then
      break
    end
    local fresh = #batch
    batch[#batch + 1] = propose.leaders(field)[1]
    copy, failure = run(field, batch, HEAT_LAPS, HEAT_SECONDS_EACH * (#batch + 2))
    if copy then
      options.on_heat(notes_of(field))
    end
    local each = (host.now() - start) / (fresh + 1)
    size = math.min(math.floor((stop - host.now()) / each) - FINALISTS, LARGEST_HEAT)
  until failure or size < 1
  return copy, failure
end

---@param finalist Candidate
---@param default Candidate
---@return boolean
local function beats(finalist, default)
  local won = 0
  for lap, seconds in ipairs(not finalist.failure and finalist.laps or {}) do
    won = won + (seconds <= LAP_MARGIN * default.laps[lap] and 1 or 0)
  end
  return won >= FINAL_LAPS - 1 and finalist.least <= MARGIN * default.least
end

--- The same knobs, less any that change nothing.
---@param field Field
---@param winner Candidate
---@return Knobs
local function pruned(field, winner)
  local values = winner.knobs
  for _, name in ipairs(text.sorted_keys(values)) do
    local fewer = propose.with(values, name, nil)
    local code = knobs.code(field.kernel, field.site.target, fewer, field.site.group)
    values = code == winner.code and fewer or values
  end
  return values
end

---@param field Field
---@param winner Candidate
---@param copy number
---@return Swept
local function outcome(field, winner, copy)
  local site, default, values = field.site, assert(field.candidates[1].least), pruned(field, winner)
  local candidates, least, most = {}, default, default
  for i, candidate in ipairs(field.candidates) do
    local seconds = not candidate.failure and candidate.ratio * default or nil
    candidates[i] = { knobs = candidate.label, seconds = seconds, failure = candidate.failure }
    least, most = math.min(least, seconds or least), math.max(most, seconds or most)
  end
  local entry = {
    knobs = values,
    tile = knobs.tile(field.kernel, site.target, values),
    us = rounded(1e6 * winner.least),
    default_us = rounded(1e6 * default),
    memcpy_us = rounded(1e6 * copy),
    range_us = { rounded(1e6 * least), rounded(1e6 * most) },
    tried = #candidates,
    driver = site.driver,
    weft = host.version,
  }
  return { entry = entry, candidates = candidates }
end

---@param site Site
---@param kernel Kernel
---@param options SweepOptions
---@return Swept?, string? failure
function sweep.run(site, kernel, options)
  builds.clear(site)
  local field = { kernel = kernel, site = site, candidates = {}, seen = {} }
  local default = assert(propose.add(field, {}))
  recall(field, options.notes)
  local copy, failure = heats(field, options)
  local finalists = table.move(propose.leaders(field), 1, FINALISTS, 1, {})
  if copy and #finalists > 0 then
    local seconds = math.max(math.min(FINAL_SHARE * options.seconds, 0.5), 0.1)
    copy, failure = run(field, finalists, FINAL_LAPS, seconds)
  end
  if not copy then
    return nil, failure
  end
  local winner = default
  for _, finalist in ipairs(finalists) do
    winner = beats(finalist, default) and finalist.least < winner.least and finalist or winner
  end
  return outcome(field, winner, copy)
end

return sweep
