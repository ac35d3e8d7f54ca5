--- weft check and weft bench: compile, load, compare with the reference, and time.
local compile = require("weft.compile")
local devices = require("weft.command.devices")
local fail = require("weft.fail")
local files = require("weft.files")
local generate = require("weft.command.generate")
local host = require("weft.host")
local json = require("dkjson")
local load = require("weft.input.load")

local trial = {}

local SECONDS_EACH = 0.1
local MOST_SAMPLE_BYTES = 8 << 20
--- Only the leading stand-ins are sure to find their tiles, so another is a last resort.
local MOST_LEADING_BYTES = 256 << 20

---@class TrialOptions: InputOptions
---@field json? boolean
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
---@return string[] isas, lightuserdata? device
local function places(options)
  local device = devices.open(options.device)
  return device and { "opencl" } or fail.unless(options.command, host.usable_isas()), device
end

--- Tries every kernel on each of `isas`, and hands each result to `show`.
---@param lib Library
---@param device? lightuserdata
---@param isas string[]
---@param seconds number
---@param show fun(result: table)
---@return table[] results, integer wrong
local function try_all(lib, device, isas, seconds, show)
  local scratch <close> = files.scratch()
  local loaded = device
    or fail.unless(
      "cannot load the kernels",
      host.load_library(compile.library(lib, generate.chosen(isas), scratch.path))
    )
  local results, wrong = {}, 0
  for _, kernel in ipairs(lib.kernels) do
    local sample = sample_of(kernel)
    for _, isa in ipairs(isas) do
      local result = fail.unless(
        kernel.label,
        host.try_kernel(loaded, sample.signature, sample.fill, isa, seconds)
      )
      result.name, result.tier, result.signature, result.bytes =
        kernel.label, kernel.tier, sample.signature, sample.bytes
      results[#results + 1], wrong = result, wrong + (result.right and 0 or 1)
      show(result)
    end
  end
  return results, wrong
end

---@param lib Library
---@return string a format for a kernel's name
local function name_column(lib)
  local width = 6
  for _, kernel in ipairs(lib.kernels) do
    width = math.max(width, #kernel.label)
  end
  return "%-" .. math.min(width, 60) .. "s"
end

---@param options TrialOptions
---@return integer status
function trial.check(options)
  local lib = load.library(options)
  local format = name_column(lib) .. "  %-6s  %-8s  %s"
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
  local format, logs = name_column(lib) .. "  %-6s  %-8s %11s %11s %11s %8s", {}
  local say = options.json and function() end or print
  local isas, device = places(options)
  say(format:format("kernel", "tier", "isa", "bytes", "kernel us", "memcpy us", "memcpys"))
  local results, wrong = try_all(lib, device, { isas[1] }, SECONDS_EACH, function(result)
    local cells = { "WRONG", "", "" }
    if result.right then
      result.memcpys = result.seconds / result.memcpy_seconds
      logs[#logs + 1] = result.bytes > 0 and math.log(result.memcpys) or nil
      cells = {
        ("%.2f"):format(1e6 * result.seconds),
        ("%.2f"):format(1e6 * result.memcpy_seconds),
        ("%.2f"):format(result.memcpys),
      }
    end
    say(format:format(result.name, result.tier, result.isa, result.bytes, table.unpack(cells)))
    io.stdout:flush()
  end)
  local total = 0
  for _, log in ipairs(logs) do
    total = total + log
  end
  say(
    #logs > 0 and ("geometric mean: %.2f memcpys"):format(math.exp(total / #logs))
      or "there are no kernels to time"
  )
  if options.json then
    print(json.encode(results, {
      indent = true,
      keyorder = {
        "name",
        "tier",
        "isa",
        "signature",
        "bytes",
        "right",
        "seconds",
        "memcpy_seconds",
        "memcpys",
      },
    }))
  end
  return wrong > 0 and 1 or 0
end

return trial
