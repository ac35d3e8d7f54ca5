--- A library as CUDA: one source, and a header with a launch function for each entry.
local cuda_kernels = require("weft.gpu.cuda_kernels")
local host = require("weft.host")
local program = require("weft.gpu.program")
local text = require("weft.text")

local cuda = {}

--- The kernels of a library so far.
---@class CudaKernels
---@field texts string[]
---@field moves table<string, string> launchers by signature

---@alias CudaBuffer {name: string, range: integer[], written: boolean?}
---@alias CudaFunction {comment: string, parameters: string[], body: string[], arena: integer?}

---@param pointer string
---@param offset integer
---@return string
local function address(pointer, offset)
  return text.plus("(uchar *)" .. pointer, offset)
end

--- The call of a move's launcher, which is defined if it is new.
---@param kernels CudaKernels
---@param problem Problem
---@param src string
---@param dst string
---@return string
local function call_move(kernels, problem, src, dst)
  local name = kernels.moves[problem.signature]
  if not name then
    name = "move" .. #kernels.texts + 1
    kernels.moves[problem.signature] = name
    table.insert(kernels.texts, cuda_kernels.move(name, problem.signature))
  end
  local to = text.plus(dst, problem.dst_offset)
  local from = problem.signature:find("^fill") and to or text.plus(src, problem.src_offset)
  return ("%s(%s, %s, 0x%x, stream)"):format(name, from, to, problem.fill)
end

---@param kernels CudaKernels
---@param problem Problem
---@param given table<string, string|integer> its launcher's arguments, by name
---@return string
local function call_warp(kernels, problem, given)
  local name = "warp" .. #kernels.texts + 1
  table.insert(kernels.texts, cuda_kernels.warp(name, problem))
  return ("%s(%s, %s, %s, %s, %s, %s, %s, stream)"):format(
    name,
    given.src,
    given.chroma or given.src,
    given.matrices,
    given.index or "NULL",
    given.images,
    given.count,
    given.dst
  )
end

--- Refuses null pointers, and overlap with anything that is written.
---@param buffers CudaBuffer[]
---@return string[]
local function guards(buffers)
  local lines = {}
  local function refuse(condition, ...)
    table.insert(lines, ("if (" .. condition .. ") return cudaErrorInvalidValue;"):format(...))
  end
  for i, a in ipairs(buffers) do
    if a.range[1] ~= a.range[2] then
      refuse("!%s", a.name)
    end
    for _, b in ipairs({ table.unpack(buffers, 1, i - 1) }) do
      if a.written or b.written then
        refuse(
          "overlap(%s, %d, %d, %s, %d, %d)",
          b.name,
          b.range[1],
          b.range[2],
          a.name,
          a.range[1],
          a.range[2]
        )
      end
    end
  end
  return lines
end

---@param kernels CudaKernels
---@param fn Function
---@return CudaFunction
local function print_move(kernels, fn)
  local problem = assert(fn.problem)
  local body = guards({
    { name = "src", range = problem.src_range },
    { name = "dst", range = problem.dst_range, written = true },
  })
  local call = problem.bytes > 0
    and call_move(kernels, problem, address("src", 0), address("dst", 0))
  table.insert(body, ("return %s;"):format(call or "cudaSuccess"))
  return {
    comment = problem.signature,
    parameters = { "const void *src", "void *dst" },
    body = body,
  }
end

---@param kernels CudaKernels
---@param fn Function
---@return CudaFunction
local function print_warp(kernels, fn)
  local problem = assert(fn.problem)
  local parameters = {
    "const void *src",
    "void *dst",
    "const float *matrices",
    "int64_t count",
    "int64_t images",
    "const int32_t *index",
  }
  local given = {
    src = "src",
    dst = "dst",
    matrices = "matrices",
    count = "count",
    images = "images",
    index = "index",
  }
  if assert(problem.warp).format ~= "plain" then
    given.chroma = "chroma"
    table.insert(parameters, 2, "const void *chroma")
  end
  local call = problem.bytes > 0 and call_warp(kernels, problem, given)
  return {
    comment = problem.signature .. "\n * With a NULL index, images is 1 or count.",
    parameters = parameters,
    body = { ("return %s;"):format(call or "cudaSuccess") },
  }
end

---@param kernels CudaKernels
---@param graph Graph
---@param step PreparedStep
---@param names string[] of the tensors that are arguments
---@return string
local function call_step(kernels, graph, step, names)
  local function place(id)
    return address(names[graph.tensors[id].home] or "arena", graph.tensors[id].offset)
  end
  local warp = step.warp
  if not warp then
    return call_move(kernels, step, place(step.src), place(step.dst))
  end
  local given = { dst = place(step.dst), images = warp.images, count = warp.count }
  local roles = { "src", "matrices", warp.format == "plain" and "index" or "chroma", "index" }
  for i, id in ipairs(graph.nodes[step.nodes[1]].inputs) do
    given[roles[i]] = place(id + 1)
  end
  return call_warp(kernels, step, given)
end

---@param kernels CudaKernels
---@param fn Function
---@return CudaFunction
local function print_graph(kernels, fn)
  local graph = assert(fn.graph)
  local names, buffers, parameters, comment = {}, {}, {}, { "graph:" }
  for _, role in ipairs({ "input", "output" }) do
    local before, written = #buffers, role == "output"
    for id, spec in ipairs(graph.declared) do
      if spec.op == role then
        names[id] = (written and "dst" or "src") .. #buffers - before
        table.insert(
          buffers,
          { name = names[id], range = graph.tensors[id].range, written = written }
        )
        table.insert(parameters, (written and "void *" or "const void *") .. names[id])
        table.insert(comment, ("%s is %s"):format(names[id], text.quote(spec.name)))
      end
    end
  end
  table.insert(buffers, { name = "arena", range = { 0, graph.arena }, written = true })
  table.insert(parameters, "void *arena")
  local body = guards(buffers)
  table.insert(body, "cudaError_t status = cudaSuccess;")
  for _, step in ipairs(graph.steps) do
    table.insert(
      body,
      ("if (status == cudaSuccess) status = %s;"):format(call_step(kernels, graph, step, names))
    )
  end
  table.insert(body, "return status;")
  return {
    comment = table.concat(comment, "\n * "),
    parameters = parameters,
    body = body,
    arena = graph.arena,
  }
end

---@param fn Function
---@return string?
local function obstacle(fn)
  for _, node in ipairs(fn.graph and fn.graph.nodes or {}) do
    local ids = node.op == "warp" and { node.outputs[1], table.unpack(node.inputs) } or {}
    for _, id in ipairs(ids) do
      if fn.graph.declared[id + 1].strides then
        return fn.name .. " is left out: the tensors of a warp must be dense"
      end
    end
  end
  return program.obstacle(fn)
end

---@param lib Library
---@return table<string, string> contents by file name
---@return string[] notes
function cuda.sources(lib)
  local kernels, declarations, functions, notes = { texts = {}, moves = {} }, {}, {}, {}
  for _, fn in ipairs(lib.functions) do
    notes[#notes + 1] = obstacle(fn)
    if not obstacle(fn) then
      local printed = (fn.graph and print_graph or fn.problem.warp and print_warp or print_move)(
        kernels,
        fn
      )
      local symbol = ("weft_%s_%s_cuda"):format(lib.name, fn.name)
      local holes = {
        comment = printed.comment,
        macro = printed.arena and ("#define %s_arena_size %d"):format(symbol, printed.arena) or "",
        head = ("cudaError_t %s(%s, cudaStream_t stream)"):format(
          symbol,
          table.concat(printed.parameters, ", ")
        ),
        body = printed.body,
      }
      table.insert(declarations, text.fill("/* ${comment} */\n${macro}\n${head};\n", holes))
      table.insert(functions, text.fill("${head} {\n  ${body}\n}\n", holes))
    end
  end
  local holes = {
    version = host.version,
    library = lib.name,
    prelude = program.part("cuda.cu"),
    kernels = table.concat(kernels.texts, "\n\n"),
    functions = table.concat(functions, "\n\n"),
    declarations = table.concat(declarations, "\n\n"),
  }
  return {
    [lib.name .. "_cuda.cu"] = text.template("gpu/library.cu", holes) .. "\n",
    [lib.name .. "_cuda.h"] = text.template("gpu/library.h", holes) .. "\n",
  },
    notes
end

return cuda
