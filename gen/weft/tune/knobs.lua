--- The knobs that a sweep turns, and the values that it tries.
local host = require("weft.host")
local sources = require("weft.emit.sources")
local targets = require("weft.target.all")
local text = require("weft.text")

local knobs = {}

---@alias Knob {[1]: string, [2]: integer[]}

--- A sweep tries values from the left. Tuning files hold these names and values, and an entry with
--- any other is stale: so add freely, but take nothing away and give no name a new meaning.
---@type table<string, Knob[]>
local SPACES = {
  -- weft_knobs in runtime/schedule.h, and the emitter's unroll.
  cpu = {
    { "stream", { 1, -1 } },
    { "band", { 1024, 128, 4096, 512, 256, 64, 2048, 8192, 16384, 65536 } },
    { "depth", { 512, 64, 256, 128, 2048, 1024, 32 } },
    { "cols", { 4, 16, 8, 32, 2 } },
    { "vector", { 16, 32 } },
    { "stage", { 1, -1 } },
    { "order", { 1, 2, -1 } },
    { "unroll", { 4, 1, 2, 8 } },
    { "ahead", { -1, 512, 256, 1024, 1 } },
    { "align", { -1, 1, 2, 3 } },
  },
  -- weft_device_knobs in runtime/gpu/launch.h.
  ["opencl-gpu"] = {
    { "group", { 128, 64, 256, 512 } },
    { "tile", { 4096, 16384, 2048, 8192 } },
    { "turns", { 1, 4, 8, 2 } },
    { "across", { 16, 8, 64, 32 } },
    { "local", { -1 } },
  },
  ["opencl-cpu"] = {
    { "task", { 262144, 16384, 1048576, 65536 } },
    { "band", { 32, 128, 16, 64, 256 } },
    { "ahead", { 1, -1 } },
    { "span", { 1024, 512, 4096, 256 } },
    { "lanes", { 4, 16, 8 } },
    { "width", { 64, 1024, 128, 256 } },
    { "height", { 64, 4, 32, 16 } },
  },
}

--- Every other kind of tile is a way to transpose. Those share their knobs, and so count as one.
local PLAIN_TILES = {
  copy = true,
  fill = true,
  ["repeat"] = true,
  shuffle = true,
  interleave = true,
  deinterleave = true,
}

---@type table<string, Target>
local CPU_TARGETS = {}
for _, target in ipairs(targets) do
  CPU_TARGETS[target.name] = target
end

--- A target is an instruction set, or a kind of OpenCL device. This gives nil for any other.
---@param target string
---@return Knob[]?
function knobs.space(target)
  return CPU_TARGETS[target] and SPACES.cpu or target ~= "cpu" and SPACES[target] or nil
end

--- The generator's module for an instruction set, and nil for a device.
---@param target string
---@return Target?
function knobs.cpu_target(target)
  return CPU_TARGETS[target]
end

--- As "band=512 cols=4", and "" for the default.
---@param values Knobs
---@return string
function knobs.print(values)
  local words = {}
  for i, name in ipairs(text.sorted_keys(values)) do
    words[i] = ("%s=%s"):format(name, values[name])
  end
  return table.concat(words, " ")
end

---@param words string
---@return Knobs
function knobs.parse(words)
  local values = {}
  for name, value in words:gmatch("([^ =]+)=(%S*)") do
    values[name] = math.tointeger(tonumber(value)) or value
  end
  return values
end

--- The first of these settings that the target lacks, if there is one.
---@param target string
---@param values table<string, any>
---@return string?
function knobs.unknown(target, values)
  local known = {}
  for _, knob in ipairs(assert(knobs.space(target))) do
    for _, value in ipairs(knob[2]) do
      known[knob[1]] = known[knob[1]] or math.type(values[knob[1]]) and values[knob[1]] == value
    end
  end
  for _, name in ipairs(text.sorted_keys(values)) do
    if not known[name] or math.type(values[name]) ~= "integer" then
      return ("%s=%s"):format(name, type(values[name]) == "table" and "..." or values[name])
    end
  end
end

--- Why a kernel has no knobs on a target, if it has none.
---@param kernel Kernel
---@param target string
---@return string?
function knobs.obstacle(kernel, target)
  if kernel.tier ~= "exact" then
    return "a family has no knobs, since it is scheduled when its sizes arrive"
  elseif kernel.warp and CPU_TARGETS[target] then
    return "a warp has no knobs on a CPU"
  end
  return kernel.samples[1].bytes == 0 and "its output is empty" or nil
end

--- The text that knobs make of a kernel. For a device, that is its program's macros.
---@param kernel Kernel
---@param target string
---@param values Knobs
---@param group? integer a device's limit on work-items
---@return string
function knobs.code(kernel, target, values, group)
  if not CPU_TARGETS[target] then
    local launch =
      host.launch(kernel.signature, target == "opencl-cpu", 16, knobs.print(values), group)
    return launch.program .. "\n" .. launch.macros
  end
  local variant = { symbol = "candidate", knobs = { [target] = values } }
  return sources.kernel(setmetatable(variant, { __index = kernel }), CPU_TARGETS[target])
end

--- The kind of tile, or a device's program, that knobs lead to. Knobs that won on one kind say
--- nothing of another.
---@param kernel Kernel
---@param target string
---@param values Knobs
---@return string
function knobs.tile(kernel, target, values)
  if not CPU_TARGETS[target] then
    return knobs.code(kernel, target, values):match("%w+")
  end
  local kind = host.schedule(kernel.signature, target, values).passes[1].key.kind
  return PLAIN_TILES[kind] and kind or "transpose"
end

return knobs
