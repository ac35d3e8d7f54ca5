--- A library as OpenCL C: for each kernel, one file for GPUs and one for CPU devices, and one
--- for each device that has a tuned schedule.
local host = require("weft.host")
local program = require("weft.gpu.program")
local text = require("weft.text")

local opencl = {}

---@param kernel Kernel
---@param for_cpu boolean
---@param winner? Winner
---@return string
local function source_of(kernel, for_cpu, winner)
  local launch = host.launch(kernel.signature, for_cpu, program.MOST_ALIGN, winner and winner.knobs)
  return text.template("gpu/source.txt", {
    version = host.version,
    name = kernel.name,
    signature = kernel.signature,
    program = launch.program,
    device = winner and ("%s, tuned to %s"):format(text.quote(winner.machine), winner.knobs)
      or for_cpu and "a CPU device"
      or "a GPU",
    items = launch.groups * launch.group .. (launch.program == "warp" and " for each output" or ""),
    group = launch.group,
    align = launch.align,
    macros = program.macros(launch, kernel.symbol),
    prelude = program.part("opencl.cl"),
    body = program.body(launch),
  })
end

--- A tuned file is named after its device, and numbered if two names differ only in their marks.
---@param contents table<string, string>
---@param stem string
---@param kernel Kernel
local function add_winners(contents, stem, kernel)
  for i, winner in ipairs(kernel.winners or {}) do
    if winner.on_device and winner.knobs ~= "" then
      local device = winner.machine:sub(1, 80):lower():gsub("%W+", "-"):match("^%-?(.-)%-?$")
      local name = ("%s.%s"):format(stem, device)
      name = contents[name .. ".cl"] and name .. "." .. i or name
      contents[name .. ".cl"] = source_of(kernel, winner.target == "opencl-cpu", winner)
    end
  end
end

---@param lib Library
---@return table<string, string> contents by file name
---@return string[] notes
function opencl.sources(lib)
  local contents, notes = {}, {}
  for _, fn in ipairs(lib.functions) do
    notes[#notes + 1] = program.obstacle(fn)
    for i, kernel in ipairs(program.obstacle(fn) and {} or fn.kernels) do
      if kernel.samples[1].bytes > 0 then
        local stem = ("%s_%s%s"):format(lib.name, fn.name, #fn.kernels > 1 and "." .. i or "")
        contents[stem .. ".gpu.cl"] = source_of(kernel, false)
        contents[stem .. ".cpu.cl"] = source_of(kernel, true)
        add_winners(contents, stem, kernel)
      end
    end
  end
  return contents, notes
end

return opencl
