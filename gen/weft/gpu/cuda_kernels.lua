--- Kernels in CUDA, each in a namespace of its own, and the private functions that launch them.
local host = require("weft.host")
local program = require("weft.gpu.program")
local text = require("weft.text")
local warp_call = require("weft.emit.warp_call")

local cuda_kernels = {}

local WIDTHS = { f32 = 4, f16 = 2, s8 = 1, u8 = 1 }

--- The program, followed by an end to every macro that it defines.
---@param space string
---@param signature string
---@param launch Launch
---@return string
local function namespace(space, signature, launch)
  local source, defined, ends =
    program.macros(launch, "run") .. "\n" .. program.body(launch), {}, {}
  for name in source:gmatch("#define ([%w_]+)") do
    defined[name] = true
  end
  for i, name in ipairs(text.sorted_keys(defined)) do
    ends[i] = "#undef " .. name
  end
  return text.template("gpu/namespace.cu", {
    signature = signature,
    program = launch.program,
    align = launch.align,
    space = space,
    source = source,
    ends = ends,
  })
end

--- Defines `name(src, dst, fill, stream)`, which falls back to words, then bytes, where unaligned.
---@param name string
---@param signature string
---@return string
function cuda_kernels.move(name, signature)
  local parts, lines = {}, {}
  local align = program.MOST_ALIGN
  while true do
    local launch = host.launch(signature, false, align)
    align = launch.align > 4 and 4 or 1
    local space = ("%s_at_%d"):format(name, launch.align)
    local call = ("return launch(%s::run, %d, %d, stream, src, 0, dst, 0, fill);"):format(
      space,
      launch.groups,
      launch.group
    )
    table.insert(parts, namespace(space, signature, launch))
    if launch.align == 1 then
      table.insert(lines, call)
      break
    end
    table.insert(
      lines,
      ("if (((uintptr_t)src | (uintptr_t)dst) %% %d == 0)\n  %s"):format(launch.align, call)
    )
  end
  local head = "cudaError_t ${name}(const uchar *src, uchar *dst, u64 fill, cudaStream_t stream)"
  table.insert(parts, text.fill(head .. " {\n  ${lines}\n}\n", { name = name, lines = lines }))
  return table.concat(parts, "\n\n")
end

--- A dense batch as cells.cl describes one, and the bytes of each of its images.
---@param image Image
---@return string initialiser, integer bytes
local function batch(image)
  local cell, planar = WIDTHS[image.dtype], image.layout == "nchw"
  local pixel, plane = planar and cell or cell * image.channels, image.height * image.width * cell
  local bytes = plane * image.channels
  return text.braces({ 0, bytes, pixel * image.width, pixel, planar and plane or cell }) .. ",",
    bytes
end

---@param warp Warp
---@return string[]
local function channels(warp)
  local function number(list, c, default)
    return warp_call.float(list and (list[c] or list[1]) or default)
  end
  local rows = {}
  for c = 1, warp.dst.channels do
    local from = warp.channels and warp.channels[c] or c - 1
    rows[c] = text.braces({
      from,
      number(warp.scale, c, 1),
      number(warp.bias, c, 0),
      number(warp.value, from + 1, 0),
    }) .. ","
  end
  return rows
end

--- Defines `name(src, chroma, matrices, index, images, count, dst, stream)`.
---@param name string
---@param problem Problem
---@return string
function cuda_kernels.warp(name, problem)
  local warp, launch =
    assert(problem.warp), host.launch(problem.signature, false, program.MOST_ALIGN)
  local src, src_bytes = batch(warp.src)
  local dst, dst_bytes = batch(warp.dst)
  local chroma, chroma_bytes = batch({
    dtype = "u8",
    layout = "nhwc",
    height = (warp.src.height + 1) // 2,
    width = (warp.src.width + 1) // 2,
    channels = warp.format == "plain" and 0 or 2,
  })
  local space = name .. "_dense"
  return namespace(space, problem.signature, launch)
    .. "\n\n"
    .. text.template("gpu/warp_launcher.cu", {
      name = name,
      space = space,
      channels = channels(warp),
      batches = { src, chroma, dst },
      src_bytes = src_bytes,
      chroma_bytes = chroma_bytes,
      dst_bytes = dst_bytes,
      src_align = launch.align,
      dst_align = WIDTHS[warp.dst.dtype],
      window = table.concat(warp.window or { 0, 0, warp.dst.width, warp.dst.height }, ", "),
      groups = launch.groups,
      group = launch.group,
    })
end

return cuda_kernels
