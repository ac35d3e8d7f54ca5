--- Gives a library's kernels their winners from a tuning file.
local devices = require("weft.command.devices")
local fail = require("weft.fail")
local file = require("weft.tune.file")
local host = require("weft.host")
local knobs = require("weft.tune.knobs")
local text = require("weft.text")

local apply = {}

local MOST_NAMES = 5

---@class TuningOptions
---@field tuning? string
---@field strict_tuning? boolean
---@field machine? string
---@field device? string
---@field target? string|string[]

---@class Place
---@field machine string a CPU's model or a device's name
---@field target string an instruction set, "opencl-gpu" or "opencl-cpu"

---@class Winner: Place
---@field entry TunedEntry
---@field knobs string
---@field on_device boolean

---@class Kernel
---@field winners? Winner[]

--- Why an entry no longer applies to its kernel, if it does not.
---@param entry any
---@param kernel Kernel
---@param target string
---@return string?
function apply.staleness(entry, kernel, target)
  if not (file.is_object(entry) and file.is_object(entry.knobs)) then
    return "it has no knobs"
  end
  local unknown = knobs.unknown(target, entry.knobs)
  if unknown then
    return "this Weft has no setting " .. unknown
  end
  local tile = knobs.tile(kernel, target, entry.knobs)
  if next(entry.knobs) and tile ~= entry.tile then
    return ("it won with a %s tile, and would now get a %s tile"):format(entry.tile, tile)
  end
end

--- The winner that a kernel has for an instruction set, or else for the device of that name.
---@param kernel Kernel
---@param where string
---@return Winner?
function apply.winner(kernel, where)
  for _, winner in ipairs(kernel.winners or {}) do
    if (winner.on_device and winner.machine or winner.target) == where then
      return winner
    end
  end
end

--- What the command makes code for. Each is true for all, and false for none.
---@param options TuningOptions
---@return boolean|table<string, true> isas, boolean|string device
local function wanted(options)
  local device, target = devices.open(options.device or "cpu"), options.target
  if device then
    return false, device.name
  end
  local generates, isas = type(target) == "table", {}
  local named = generates and target or { target }
  for _, name in
    ipairs(named --[[@as string[] ]])
  do
    isas[name] = knobs.cpu_target(name) and true
  end
  return #named == 0 or next(isas) ~= nil and isas, generates
end

--- The file's CPUs, each with its instruction sets, for a message.
---@param tuning Tuning
---@return string?
local function list_cpus(tuning)
  local cpus = {}
  for _, machine in ipairs(text.sorted_keys(tuning.machines)) do
    local targets = table.concat(text.sorted_keys(tuning.machines[machine]), ", ")
    cpus[#cpus + 1] = not targets:find("^opencl") and ('"%s" for %s'):format(machine, targets)
      or nil
  end
  return #cpus > 0 and table.concat(cpus, "; ") or nil
end

--- The file's places that concern this command, and what is missing among them.
---@param tuning Tuning
---@param options TuningOptions
---@return Place[] places, string[] faults
local function places_of(tuning, options)
  local isas, device = wanted(options)
  local cpu, cpus = options.machine or host.cpu_name(), list_cpus(tuning)
  if options.machine and not tuning.machines[cpu] then
    fail.with('--machine: %s has no CPU "%s"; it has %s', options.tuning, cpu, cpus or "none")
  end
  local places, faults, found_cpu = {}, {}, false
  for _, machine in ipairs(text.sorted_keys(tuning.machines)) do
    for _, target in ipairs(text.sorted_keys(tuning.machines[machine])) do
      local concerns = device == true or device == machine
      if not target:find("^opencl") then
        -- Portable C is generated whether or not it is named.
        concerns = machine == cpu
          and (isas == true or isas and (isas[target] or target == "portable"))
        found_cpu = found_cpu or concerns == true
      end
      if concerns and knobs.space(target) then
        table.insert(places, { machine = machine, target = target })
      elseif concerns then
        table.insert(faults, ("%s: this Weft has no target %s"):format(machine, target))
      end
    end
  end
  -- A file of devices alone is complete without a CPU.
  if isas and not found_cpu and (cpus or #places == 0) then
    local on = type(isas) == "table" and " on " .. table.concat(text.sorted_keys(isas), " or ")
      or ""
    local advice = cpus and "; --machine can name one of " .. cpus or ""
    table.insert(faults, ('it has no entries for the CPU "%s"%s%s'):format(cpu, on, advice))
  elseif not isas and #places == 0 then
    table.insert(faults, "it has no entries for " .. (device == true and "any device" or device))
  end
  return places, faults
end

---@param kernel Kernel
---@param place Place
---@param entry TunedEntry
local function crown(kernel, place, entry)
  local on_device = not knobs.cpu_target(place.target)
  kernel.winners, kernel.knobs = kernel.winners or {}, kernel.knobs or {}
  kernel.knobs[place.target] = not on_device and entry.knobs or nil
  table.insert(kernel.winners, {
    machine = place.machine,
    target = place.target,
    entry = entry,
    knobs = knobs.print(entry.knobs),
    on_device = on_device,
  })
end

--- Applies one place's entries, and lists the stale and the missing in `faults`.
---@param lib Library
---@param place Place
---@param entries table<string, any>
---@param faults string[]
---@return integer unused entries
local function apply_place(lib, place, entries, faults)
  local where, missing = ("%s, %s"):format(place.machine, place.target), {}
  for _, kernel in ipairs(lib.kernels) do
    local entry, tunable = entries[kernel.signature], not knobs.obstacle(kernel, place.target)
    local stale = tunable and entry ~= nil and apply.staleness(entry, kernel, place.target)
    if stale then
      table.insert(faults, ("%s: the entry for %s is stale: %s"):format(where, kernel.label, stale))
    elseif tunable and entry then
      crown(kernel, place, entry)
    elseif tunable then
      table.insert(missing, kernel.label)
    end
  end
  if #missing > 0 then
    local names = table.concat(missing, ", ", 1, math.min(#missing, MOST_NAMES))
    local more = #missing > MOST_NAMES and (" and %d more"):format(#missing - MOST_NAMES) or ""
    table.insert(faults, ("%s: there is no entry for %s%s"):format(where, names, more))
  end
  local unused = 0
  for signature in pairs(entries) do
    unused = unused + (lib.by_signature[signature] and 0 or 1)
  end
  return unused
end

--- Kernels without a good entry keep the default schedule. Entries for other signatures get a
--- note but are no fault, since libraries can share a file.
---@param lib Library
---@param options TuningOptions
function apply.to(lib, options)
  local path = options.tuning
  if not path then
    fail.unless("--strict-tuning", not options.strict_tuning, "it needs --tuning FILE")
    fail.unless("--machine", not options.machine, "it needs --tuning FILE")
    return
  end
  local tuning = file.read(path)
  local places, faults = places_of(tuning, options)
  local unused = 0
  for _, place in ipairs(places) do
    local entries = file.entries(tuning.machines, place.machine, place.target)
    unused = unused + apply_place(lib, place, entries, faults)
  end
  for _, fault in ipairs(faults) do
    fail.note("%s: %s", path, fault)
  end
  if unused > 0 then
    fail.note("%s: skipped %d of its entries, whose kernels are not in this library", path, unused)
  end
  if options.strict_tuning and #faults > 0 then
    fail.with("--strict-tuning: %s has stale or missing entries; run weft tune again", path)
  end
end

return apply
