--- Runs the trial program, gen/host/trial_main.c, and reads what it prints.
local builds = require("weft.tune.builds")
local fail = require("weft.fail")
local host = require("weft.host")
local process = require("weft.process")

local race = {}

--- Timeouts for which a whole trial may be silent: it also starts, and runs the reference.
local PATIENCE = 4

--- What one trial printed, by the first word of each line.
---@param site Site
---@param command string[]
---@param seconds number that it will spend timing
---@return table<string, string[]> lines, string? failure
local function listen(site, command, seconds)
  local outcome = process.run_each({ command }, site.folder, PATIENCE * site.timeout + seconds)[1]
  local lines = { lap = {}, failed = {} }
  for kind, rest in outcome.output:gmatch("weft%-trial (%a+) ([^\r\n]*)") do
    lines[kind] = lines[kind] or {}
    table.insert(lines[kind], rest)
  end
  if lines.done then
    return lines
  end
  local own = (lines.failed[#lines.failed] or ""):match("^%-1 (.*)")
  local who = site.runner and "the runner" or "the trial"
  return lines, own or ("%s gave no results: %s"):format(who, outcome.failure or "it just ended")
end

--- Asks the site what it is.
---@param site Site
---@param target? string an instruction set, if not the best there
function race.survey(site, target)
  builds.start(site)
  local lines, failure = listen(site, builds.command(site, {}, {}), 0)
  fail.unless("tune", not failure, failure)
  site.machine, site.target = lines.machine[1], lines.target[1]
  site.driver, site.group =
    lines.driver and lines.driver[1], lines.group and tonumber(lines.group[1])
  for _, usable in ipairs(lines.target) do
    site.target = usable == target and usable or site.target
  end
  if target and target ~= site.target then
    fail.with("--target: %s runs only %s", site.machine, table.concat(lines.target, ", "))
  end
end

---@param site Site
---@param kernel Kernel
---@param candidates Candidate[]
---@param laps integer
---@param seconds number
---@return string[]
local function command_for(site, kernel, candidates, laps, seconds)
  local fill = ("%x"):format(kernel.samples[1].fill)
  local words =
    { kernel.signature, fill, tostring(laps), tostring(seconds), tostring(site.timeout) }
  for _, candidate in ipairs(candidates) do
    table.insert(words, candidate.label)
  end
  return builds.command(site, candidates, words)
end

--- A local device's programs are built side by side, into the cache. A failure shows again later.
---@param site Site
---@param kernel Kernel
---@param candidates Candidate[]
local function prebuild(site, kernel, candidates)
  local shares, commands, count = {}, {}, 0
  for _, candidate in ipairs(candidates) do
    if not candidate.laps then
      local share = count % host.cores() + 1
      shares[share], count = shares[share] or {}, count + 1
      table.insert(shares[share], candidate)
    end
  end
  for i, share in ipairs(#shares > 1 and shares or {}) do
    commands[i] = command_for(site, kernel, share, 0, 0)
  end
  process.run_each(commands, site.folder, PATIENCE * site.timeout)
end

---@param candidates Candidate[]
---@return Candidate[]
local function standing(candidates)
  local sound = {}
  for _, candidate in ipairs(candidates) do
    sound[#sound + 1] = not candidate.failure and candidate or nil
  end
  return sound
end

--- Checks the candidates, then times them while nothing else of ours runs. Each gets its `laps`
--- and the `least` of them, or a `failure`. If one brings the trial down, the rest race again.
---@param site Site
---@param kernel Kernel
---@param candidates Candidate[] the default first
---@param laps integer
---@param seconds number
---@return number? memcpy_seconds, string? failure of the whole race
function race.run(site, kernel, candidates, laps, seconds)
  if site.device < 0 then
    builds.compile(site, candidates)
  elseif not site.runner then
    prebuild(site, kernel, candidates)
  end
  while not candidates[1].failure do
    local racers, copy = standing(candidates), {}
    local lines, failure = listen(site, command_for(site, kernel, racers, laps, seconds), seconds)
    local blamed = false
    for _, line in ipairs(lines.failed) do
      local index, reason = line:match("^(%-?%d+) (.*)")
      local racer = index and racers[tonumber(index) + 1]
      if racer then
        racer.failure, blamed = reason, true
      end
    end
    if failure and not blamed then
      return nil, failure
    elseif not failure and not candidates[1].failure then
      table.insert(racers, copy)
      for _, racer in ipairs(racers) do
        racer.laps, racer.least = {}, math.huge
      end
      for _, line in ipairs(lines.lap) do
        local index, time = line:match("^(%d+) (%S+)")
        local racer = racers[tonumber(index) + 1]
        table.insert(racer.laps, math.max(tonumber(time) --[[@as number]], 1e-10))
        racer.least = math.min(racer.least, racer.laps[#racer.laps])
      end
      return copy.least
    end
  end
  return nil, "the default schedule failed: " .. candidates[1].failure
end

return race
