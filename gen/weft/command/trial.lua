--- weft check and weft bench: compile, load, compare with the reference, and time.
local apply = require("weft.tune.apply")
local compile = require("weft.compile")
local devices = require("weft.command.devices")
local fail = require("weft.fail")
local generate = require("weft.command.generate")
local host = require("weft.host")
local load = require("weft.input.load")
local report = require("weft.report")

local trial = {}

local SECONDS_EACH = 0.1
local MOST_SAMPLE_BYTES = 8 << 20
--- Only the leading stand-ins are sure to find their tiles, so another is a last resort.
local MOST_LEADING_BYTES = 256 << 20

---@class TrialOptions: InputOptions, ReportOptions
---@field device string
---@field command string

--- A family is tried at its largest stand-in of a modest size, or else at its smallest.
---@param kernel Kernel
---@return Problem
local function sample_of(kernel)
  local samples = table.move(kernel.samples, 1, kernel.leading, 1, {})
  table.sort(samples, function(a, b)
    return a.bytes < b.bytes
  end)
  for i = kernel.leading + 1, #kernel.samples do
    samples[1] = samples[1].bytes > MOST_LEADING_BYTES
        and kernel.samples[i].bytes < samples[1].bytes
        and kernel.samples[i]
      or samples[1]
  end
  local chosen = samples[1]
  for _, sample in ipairs(samples) do
    chosen = sample.bytes <= MOST_SAMPLE_BYTES and sample or chosen
  end
  return chosen
end

--- The instruction sets to try, best first, and the device if there is one.
---@param options TrialOptions
---@return string[] isas, OpenDevice? device
local function places(options)
  local device = devices.open(options.device)
  return device and { "opencl" } or fail.unless(options.command, host.usable_isas()), device
end

--- Tries every kernel on each of `isas`, and hands each result to `show`.
---@param lib Library
---@param device? OpenDevice
---@param isas string[]
---@param seconds number
---@param show fun(result: Result)
---@return Result[] results, integer wrong
local function try_all(lib, device, isas, seconds, show)
  local loaded = device and device.handle
    or fail.unless(
      "cannot load the kernels",
      compile.library(lib, generate.chosen(isas), nil, host.load_library)
    )
  local results, wrong = {}, 0
  for _, kernel in ipairs(lib.kernels) do
    local sample = sample_of(kernel)
    for _, isa in ipairs(isas) do
      local result, winner =
        report.result(kernel, sample), apply.winner(kernel, device and device.name or isa)
      local tried = fail.unless(
        kernel.label,
        host.try_kernel(
          loaded,
          sample.signature,
          sample.fill,
          isa,
          seconds,
          winner and winner.knobs
        )
      )
      result.isa, result.right = tried.isa, tried.right
      result.seconds, result.memcpy_seconds = tried.seconds, tried.memcpy_seconds
      if winner then
        report.add_entry(result, winner.entry)
      end
      results[#results + 1], wrong = result, wrong + (result.right and 0 or 1)
      show(result)
    end
  end
  return results, wrong
end

---@param options TrialOptions
---@return integer status
function trial.check(options)
  local lib = load.library(options)
  local format = report.name_column(lib) .. "  %-6s  %-8s  %s"
  local isas, device = places(options)
  local results, wrong = try_all(lib, device, isas, 0, function(result)
    print(
      format:format(
        result.name,
        result.tier,
        result.isa,
        result.right and "ok" or "WRONG: " .. result.signature
      )
    )
  end)
  print(("%d kernels, %d checks, %d wrong"):format(#lib.kernels, #results, wrong))
  return wrong > 0 and 1 or 0
end

---@param options TrialOptions
---@return integer status
function trial.bench(options)
  local lib = load.library(options)
  report.check_path(options, options.tuning)
  local format = report.name_column(lib) .. "  %-6s  %-8s %11s %11s %11s %8s"
  local say = report.printer(options)
  local isas, device = places(options)
  say(format:format("kernel", "tier", "isa", "bytes", "kernel us", "memcpy us", "memcpys"))
  local results, wrong = try_all(lib, device, { isas[1] }, SECONDS_EACH, function(result)
    local cells = { "WRONG", "", "" }
    if result.right then
      result.memcpys = result.seconds / result.memcpy_seconds
      cells = {
        ("%.2f"):format(1e6 * result.seconds),
        ("%.2f"):format(1e6 * result.memcpy_seconds),
        ("%.2f"):format(result.memcpys),
      }
    end
    say(format:format(result.name, result.tier, result.isa, result.bytes, table.unpack(cells)))
  end)
  local mean = report.mean_memcpys(results)
  say(mean and ("geometric mean: %.2f memcpys"):format(mean) or "there are no kernels to time")
  local machine = device and device.name or host.cpu_name()
  report.write(options, { verb = "bench", library = lib.name, machine = machine }, results)
  return wrong > 0 and 1 or 0
end

return trial
