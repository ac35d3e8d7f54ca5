--- A library as OpenCL C: for each kernel, one file for GPUs and one for CPU devices.
local host = require("weft.host")
local program = require("weft.gpu.program")
local text = require("weft.text")

local opencl = {}

---@param kernel Kernel
---@param for_cpu boolean
---@return string
local function source_of(kernel, for_cpu)
  local launch = host.launch(kernel.signature, for_cpu, program.MOST_ALIGN)
  return text.template("gpu/source.txt", {
    version = host.version,
    name = kernel.name,
    signature = kernel.signature,
    program = launch.program,
    device = for_cpu and "a CPU device" or "a GPU",
    items = launch.groups * launch.group .. (launch.program == "warp" and " for each output" or ""),
    group = launch.group,
    align = launch.align,
    macros = program.macros(launch, kernel.symbol),
    prelude = program.part("opencl.cl"),
    body = program.body(launch),
  })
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
      end
    end
  end
  return contents, notes
end

return opencl
