--- weft tune and weft merge.
local apply = require("weft.tune.apply")
local devices = require("weft.command.devices")
local fail = require("weft.fail")
local file = require("weft.tune.file")
local files = require("weft.files")
local host = require("weft.host")
local knobs = require("weft.tune.knobs")
local load = require("weft.input.load")
local progress = require("weft.tune.progress")
local race = require("weft.tune.race")
local report = require("weft.report")
local sweep = require("weft.tune.sweep")
local text = require("weft.text")

local tune = {}

local SECONDS_EACH = 4
--- A short budget is better spent on some kernels than spread over all.
local LEAST_SECONDS_EACH = 1

---@class TuneOptions: InputOptions, ReportOptions
---@field output string
---@field device string
---@field target? string
---@field budget? string
---@field candidates? string
---@field timeout string
---@field runner? string
---@field shard string
---@field fresh? boolean

---@param name string
---@param word? string
---@return number?
local function positive(name, word)
  local number = word and word:find("^%d*%.?%d+$") and tonumber(word)
  local valid = not word or number and number > 0 and number < 1e9
  fail.unless(name, valid, ("%s is not a number from above 0 to a billion"):format(word))
  return number or nil
end

--- Kernels are dealt out in the order of their signatures, so every machine deals alike.
---@param lib Library
---@param shard string
---@return table<Kernel, boolean>
local function deal(lib, shard)
  local index, count = shard:match("^(%d+)/(%d+)$")
  index, count = math.tointeger(index), math.tointeger(count)
  local valid = index and count and index >= 1 and index <= count
  fail.unless("--shard", valid, shard .. " is not I/N, with I from 1 to N")
  local ours = {}
  for i, signature in ipairs(text.sorted_keys(lib.by_signature)) do
    ours[lib.by_signature[signature]] = (i - 1) % count == index - 1
  end
  return ours
end

--- One run of the command.
---@class Session
---@field options TuneOptions
---@field site Site
---@field most integer candidates for each kernel
---@field todo integer kernels to sweep
---@field done integer
---@field stop number when the budget ends

--- Sweeps a kernel, and saves what it learns after each heat.
---@param session Session
---@param kernel Kernel
---@param notes any
---@return Swept?, string? failure
local function sweep_kernel(session, kernel, notes)
  local site, start = session.site, host.now()
  local left = session.stop - start
  local seconds = math.max(left / (session.todo - session.done), math.min(left, LEAST_SECONDS_EACH))
  local function show()
    local part = math.min((host.now() - start) / math.max(seconds, 1e-3), 1)
    local caption = ("%d/%d, up to %.0f s left: %s"):format(
      session.done + 1,
      session.todo,
      math.max(session.stop - host.now(), 0),
      kernel.label
    )
    progress.show((session.done + part) / session.todo, caption)
  end
  local function save(entry, learnt)
    file.update(session.options.output, function(tuning)
      file.set(tuning.unfinished, site, kernel.signature, learnt)
      if entry then
        file.set(tuning.machines, site, kernel.signature, entry)
      end
    end)
  end
  show()
  local _ <close> = setmetatable({}, { __close = progress.clear })
  local swept, failure = sweep.run(site, kernel, {
    seconds = seconds,
    most = session.most,
    notes = notes,
    on_heat = function(learnt)
      save(nil, learnt)
      show()
    end,
  })
  if swept then
    save(swept.entry, nil)
  end
  session.done = session.done + 1
  return swept, failure
end

--- A result for each of this shard's kernels, and the work for those that need a sweep.
---@param lib Library
---@param ours table<Kernel, boolean>
---@param site Site
---@param options TuneOptions
---@return Result[] results, table<Result, {kernel: Kernel, notes: any}> work
local function take_stock(lib, ours, site, options)
  local tuning, results, work = file.read(options.output), {}, {}
  local entries = file.entries(tuning.machines, site.machine, site.target)
  local unfinished = file.entries(tuning.unfinished, site.machine, site.target)
  for _, kernel in ipairs(lib.kernels) do
    local result = report.result(kernel, kernel.samples[1])
    result.signature = kernel.signature
    local entry, notes = entries[kernel.signature], unfinished[kernel.signature]
    result.isa, result.note = site.target, knobs.obstacle(kernel, site.target)
    if result.note then
      result.status = "skipped"
    elseif notes or apply.staleness(entry, kernel, site.target) then
      result.status, result.note = "waiting", "the budget ran out; run this again to go on"
      work[result] = ours[kernel] and { kernel = kernel, notes = notes } or nil
    else
      result.status = "kept"
      report.add_entry(result, entry, true)
    end
    results[#results + 1] = ours[kernel] and result or nil
  end
  return results, work
end

---@param format string for the kernel's name
---@param result Result
---@return string
local function row(format, result)
  if not (result.seconds and result.default_seconds) then
    local note = result.status == "failed" and "FAILED" or result.note or "already tuned"
    return format:format(result.name) .. "  " .. note
  end
  return (format .. " %11.2f %11.2f %6.2fx %8.2f %6s  %s%s"):format(
    result.name,
    1e6 * result.default_seconds,
    1e6 * result.seconds,
    result.default_seconds / result.seconds,
    result.memcpys or 0,
    result.tried or "",
    result.knobs == "" and "default" or result.knobs,
    result.status == "kept" and " (already tuned)" or ""
  )
end

---@param result Result
---@param swept? Swept
---@param failure? string
local function record(result, swept, failure)
  result.status, result.note = swept and "tuned" or "failed", failure
  if swept then
    report.add_entry(result, swept.entry, true)
    result.candidates = swept.candidates
  end
  if failure then
    fail.note("%s: %s", result.name, failure)
  end
  for _, candidate in ipairs(result.candidates or {}) do
    if candidate.failure then
      fail.note("%s: skipped %s: %s", result.name, candidate.knobs, candidate.failure)
    end
  end
end

--- Makes the file if it is new. A fresh sweep starts by marking its kernels unfinished, so that it
--- too can resume, while the old winners stand until each is replaced.
---@param ours table<Kernel, boolean>
---@param site Site
---@param options TuneOptions
local function start_file(ours, site, options)
  file.update(options.output, function(tuning)
    for kernel, is_ours in pairs(options.fresh and ours or {}) do
      if is_ours and not knobs.obstacle(kernel, site.target) then
        file.set(tuning.unfinished, site, kernel.signature, {})
      end
    end
  end)
end

---@param options TuneOptions
---@param folder string
---@return Site
local function open_site(options, folder)
  local site = {
    folder = assert(host.real_path(folder)),
    device = devices.number(options.device) or -1,
    timeout = positive("--timeout", options.timeout),
    runner = options.runner,
  }
  local name = options.machine
  fail.unless("--runner", (site.runner or "none"):find("%S"), "it is empty")
  fail.unless("--machine", not name or name:find("%S") and utf8.len(name), "it is not a name")
  fail.unless("--machine", not name or site.device < 0, "planning finds a device by its own name")
  fail.unless("--target", not options.target or site.device < 0, "it is for a CPU, not a device")
  race.survey(site, options.target)
  site.machine = name or site.machine
  return site
end

---@param options TuneOptions
---@return integer status
function tune.run(options)
  local budget = positive("--budget", options.budget)
  local most = math.ceil(positive("--candidates", options.candidates) or math.maxinteger)
  local lib = load.library({ inputs = options.inputs, shape = options.shape })
  local ours = deal(lib, options.shard)
  files.check_replaceable(options.output, options.inputs)
  file.read(options.output, true)
  report.check_path(options, options.output)
  local scratch <close> = files.scratch()
  local site = open_site(options, scratch.path)
  start_file(ours, site, options)

  local results, work = take_stock(lib, ours, site, options)
  local session = { options = options, site = site, most = most, todo = 0, done = 0 }
  for _ in pairs(work) do
    session.todo = session.todo + 1
  end
  session.stop = host.now() + (budget or SECONDS_EACH * session.todo)
  local say, format, status = report.printer(options), report.name_column(lib), 0
  say(("%s, %s"):format(site.machine, site.target))
  say(format:format("kernel") .. "  default us    tuned us    gain  memcpys  tried  knobs")
  for _, result in ipairs(results) do
    -- Only a budget that was asked for may leave a kernel out.
    local job = (not budget or session.done == 0 or host.now() < session.stop) and work[result]
    if job then
      record(result, sweep_kernel(session, job.kernel, job.notes))
    end
    status = result.status == "failed" and 1 or status
    say(row(format, result))
  end
  local gain = report.mean(results, function(result)
    return result.seconds and result.default_seconds and result.default_seconds / result.seconds
  end)
  say(gain and ("geometric mean: a gain of %.2fx"):format(gain) or "nothing was timed")
  report.write(options, { verb = "tune", library = lib.name, machine = site.machine }, results)
  return status
end

---@param options {files: string[], output: string}
function tune.merge(options)
  local parts = {}
  for i, path in ipairs(options.files) do
    parts[i] = file.read(path)
  end
  file.update(options.output, function(tuning)
    for _, part in ipairs(parts) do
      file.merge(tuning, part)
    end
  end)
end

return tune
