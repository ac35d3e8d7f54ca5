--- What `bench` and `tune` found, as lines, as JSON and as a page.
local fail = require("weft.fail")
local files = require("weft.files")
local host = require("weft.host")
local json = require("dkjson")
local knobs = require("weft.tune.knobs")
local page = require("weft.page")
local text = require("weft.text")

local report = {}

local KEY_ORDER = {
  "name",
  "tier",
  "isa",
  "signature",
  "bytes",
  "right",
  "status",
  "note",
  "knobs",
  "seconds",
  "memcpy_seconds",
  "memcpys",
  "default_seconds",
  "range_seconds",
  "tried",
  "candidates",
  "failure",
}

---@class ReportOptions
---@field inputs string[]
---@field json? boolean
---@field report? string

--- One kernel's row.
---@class Result
---@field name string
---@field tier string
---@field signature string
---@field bytes integer
---@field isa? string
---@field right? boolean from `check` and `bench`
---@field status? "tuned"|"kept"|"skipped"|"waiting"|"failed" from `tune`
---@field note? string why it has no time
---@field seconds? number
---@field memcpy_seconds? number
---@field memcpys? number
---@field knobs? string this and the rest come from a sweep
---@field default_seconds? number
---@field range_seconds? number[]
---@field tried? integer
---@field candidates? {knobs: string, seconds: number?, failure: string?}[]

---@param kernel Kernel
---@param sample Problem
---@return Result
function report.result(kernel, sample)
  return {
    name = kernel.label,
    tier = kernel.tier,
    signature = sample.signature,
    bytes = sample.bytes,
  }
end

---@param microseconds any from a file that people may edit
---@return number?
local function seconds_of(microseconds)
  local valid = type(microseconds) == "number" and microseconds > 1e-6 and microseconds < 1e12
  return valid and microseconds / 1e6 or nil
end

--- Adds what a tuning file records of a kernel's sweep.
---@param result Result
---@param entry TunedEntry
---@param with_times? boolean whether the entry's own times are the result's
function report.add_entry(result, entry, with_times)
  local range = type(entry.range_us) == "table" and entry.range_us or {}
  local least, most = seconds_of(range[1]), seconds_of(range[2])
  result.knobs, result.tried = knobs.print(entry.knobs), math.tointeger(entry.tried)
  result.default_seconds = seconds_of(entry.default_us)
  result.range_seconds = least and most and { least, most }
  if with_times then
    result.seconds, result.memcpy_seconds = seconds_of(entry.us), seconds_of(entry.memcpy_us)
    result.memcpys = result.seconds and result.memcpy_seconds and entry.us / entry.memcpy_us
  end
end

---@param lib Library
---@return string a format for a kernel's name
function report.name_column(lib)
  local width = 6
  for _, kernel in ipairs(lib.kernels) do
    width = math.max(width, #kernel.label)
  end
  return "%-" .. math.min(width, 60) .. "s"
end

--- A function that prints a line at once, unless the output is JSON.
---@param options ReportOptions
---@return fun(line: string)
function report.printer(options)
  return function(line)
    if not options.json then
      print(text.printable(line))
      io.stdout:flush()
    end
  end
end

--- The geometric mean, over the kernels that write something and have such a figure.
---@param results Result[]
---@param figure fun(result: Result): number?
---@return number?
function report.mean(results, figure)
  local total, count = 0, 0
  for _, result in ipairs(results) do
    local value = result.bytes > 0 and figure(result)
    if value then
      total, count = total + math.log(value), count + 1
    end
  end
  return count > 0 and math.exp(total / count) or nil
end

---@param results Result[]
---@return number?
function report.mean_memcpys(results)
  return report.mean(results, function(result)
    return result.memcpys
  end)
end

--- Refuses a page that would replace an input or the tuning file, before any time is spent.
---@param options ReportOptions
---@param tuning? string
function report.check_path(options, tuning)
  if options.report then
    files.check_replaceable(options.report, options.inputs)
    local function whole(path)
      local folder, name = files.split(path)
      return host.real_path(path) or (host.real_path(folder) or folder) .. "/" .. name
    end
    local apart = not tuning or whole(tuning) ~= whole(options.report)
    fail.unless("cannot write " .. options.report, apart, "it is the tuning file")
  end
end

---@param options ReportOptions
---@param about {verb: string, library: string, machine: string}
---@param results Result[]
function report.write(options, about, results)
  if options.json then
    print(json.encode(results, { indent = true, keyorder = KEY_ORDER }))
  end
  if options.report then
    files.replace_one(options.report, page.of(about, results, report.mean_memcpys(results)))
  end
end

return report
