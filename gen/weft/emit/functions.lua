--- The functions that a library's header offers, one for each entry.
local text = require("weft.text")
local warp_call = require("weft.emit.warp_call")

local functions = {}

---@class Printed
---@field comment string
---@field head string
---@field macro? string
---@field helpers? string[] static functions that it calls
---@field body string[]|string
---@field plans? boolean whether it calls the runtime

---@param dtype string
---@param shape (integer|string)[]
---@param strides? integer[]
---@return string
local function tensor_text(dtype, shape, strides)
  local layout = strides and (" with byte strides [%s]"):format(table.concat(strides, ", ")) or ""
  return ("%s [%s]%s"):format(dtype, table.concat(shape, ", "), layout)
end

---@param kernel Kernel
---@param problem Problem
---@param src string
---@param src_offset integer
---@param dst string
---@param dst_offset integer
---@return string
local function call(kernel, problem, src, src_offset, dst, dst_offset)
  local to = text.plus("(uint8_t *)" .. dst, dst_offset + problem.dst_offset)
  local from = kernel.signature:find("^fill") and to
    or text.plus("(const uint8_t *)" .. src, src_offset + problem.src_offset)
  return ("kernel(&%s)(%s, %s, 0x%x, 0, 1);"):format(
    "EXACT[" .. kernel.place .. "]",
    from,
    to,
    problem.fill
  )
end

--- Refuses null pointers, and overlap with anything that is written.
---@param buffers {name: string, range: integer[], written: boolean?}[]
---@return string[]
local function guards(buffers)
  local lines, needed = {}, {}
  local function operand(buffer)
    return ("%s, (weft_range){%d, %d}"):format(buffer.name, buffer.range[1], buffer.range[2])
  end
  for i, buffer in ipairs(buffers) do
    needed[#needed + 1] = buffer.range[1] ~= buffer.range[2] and "!" .. buffer.name or nil
    for j = 1, i - 1 do
      if buffer.written or buffers[j].written then
        table.insert(
          lines,
          ("if (weft_overlap(%s, %s)) return WEFT_OVERLAP;"):format(
            operand(buffers[j]),
            operand(buffer)
          )
        )
      end
    end
  end
  table.insert(
    lines,
    1,
    ("if (%s) return WEFT_INVALID;"):format(
      table.concat({ "!isa()", table.unpack(needed) }, " || ")
    )
  )
  return lines
end

---@param symbol string
---@param fn Function
---@return Printed
local function print_exact(symbol, fn)
  local spec, problem = fn.spec, assert(fn.problem)
  local body = guards({
    { name = "src", range = problem.src_range },
    { name = "dst", range = problem.dst_range, written = true },
  })
  body[#body + 1] = problem.bytes > 0 and call(fn.kernels[1], problem, "src", 0, "dst", 0) or nil
  body[#body + 1] = "return WEFT_OK;"
  local comment = spec.problem and problem.signature
    or ("%s: %s to %s"):format(
      spec.op,
      tensor_text(spec.dtype, spec.shape, spec.strides),
      tensor_text(spec.dtype, problem.out_shape, spec.out_strides)
    )
  return { comment = comment, head = symbol .. "(const void *src, void *dst)", body = body }
end

---@param symbol string
---@param fn Function
---@param library string
---@return Printed
local function print_warp(symbol, fn, library)
  local problem = assert(fn.problem)
  local parameters, body = warp_call.print(problem, library)
  return {
    comment = problem.signature .. "\n * Arguments that are left out take the manifest's.",
    head = ("%s(%s)"):format(symbol, parameters),
    body = body,
    plans = true,
  }
end

--- Adds a graph's warp step to `printed`. Its index is checked before anything runs.
---@param printed {checks: string[], calls: string[], helpers: string[]}
---@param name string of its helper
---@param step PreparedStep
---@param graph Graph
---@param names string[] of the tensors that are arguments
---@param library string
local function add_warp_step(printed, name, step, graph, names, library)
  local warp, node = assert(step.warp), graph.nodes[step.nodes[1]]
  local roles = warp.format == "plain" and { "src", "matrices", "index" }
    or { "src", "matrices", "chroma", "index" }
  local fields = { ".count = " .. warp.count }
  for i, id in ipairs({ node.outputs[1], table.unpack(node.inputs) }) do
    local role, tensor, strides =
      roles[i - 1] or "dst", graph.tensors[id + 1], graph.declared[id + 1].strides
    local address = ("(void *)(%s)"):format(
      text.plus("(uint8_t *)" .. (names[tensor.home] or "arena"), tensor.offset)
    )
    table.insert(fields, (".%s = %s"):format(role, address))
    fields[#fields + 1] = strides
      and (".%s_pitch.all = (const int64_t[])%s"):format(role, text.braces(strides))
    if role == "index" then
      local check =
        "for (int i = 0; i < %d; i++) if (((const uint32_t *)%s)[i] >= %d) return WEFT_INVALID;"
      table.insert(printed.checks, check:format(warp.count, address, warp.images))
    end
  end
  local parameters, body = warp_call.print(step, library)
  table.insert(
    printed.helpers,
    text.fill(
      "static weft_status ${name}(${parameters}) {\n  ${body}\n}\n",
      { name = name, parameters = parameters, body = body }
    )
  )
  table.insert(
    printed.calls,
    ("const weft_status %s_status = %s(&(weft_warp_args){%s});"):format(
      name,
      name,
      table.concat(fields, ", ")
    )
  )
  table.insert(printed.calls, ("if (%s_status != WEFT_OK) return %s_status;"):format(name, name))
end

---@param symbol string
---@param fn Function
---@param library string
---@return Printed
local function print_graph(symbol, fn, library)
  local graph = assert(fn.graph)
  local names, buffers, parameters, comment = {}, {}, {}, { "graph:" }
  for _, role in ipairs({ "input", "output" }) do
    local count = 0
    for id, spec in ipairs(graph.declared) do
      if spec.op == role then
        local tensor = graph.tensors[id]
        names[id], count = (role == "input" and "src" or "dst") .. count, count + 1
        table.insert(
          buffers,
          { name = names[id], range = tensor.range, written = role == "output" }
        )
        table.insert(parameters, (role == "input" and "const void *" or "void *") .. names[id])
        table.insert(
          comment,
          ("%s is %s, %s"):format(
            names[id],
            text.quote(spec.name),
            tensor_text(tensor.dtype, tensor.shape, spec.strides)
          )
        )
      end
    end
  end
  table.insert(buffers, { name = "arena", range = { 0, graph.arena }, written = true })
  table.insert(parameters, "void *arena")
  table.insert(
    comment,
    ("arena holds %s_arena_size bytes, and may be NULL if that is 0"):format(symbol)
  )
  local steps = { checks = guards(buffers), calls = {}, helpers = {} }
  for i, step in ipairs(graph.steps) do
    local src, dst = graph.tensors[step.src], graph.tensors[step.dst]
    if step.warp then
      add_warp_step(steps, ("step%d_%s"):format(i, fn.name), step, graph, names, library)
    else
      local from, to = names[src.home] or "arena", names[dst.home] or "arena"
      table.insert(steps.calls, call(fn.kernels[i], step, from, src.offset, to, dst.offset))
    end
  end
  local body = table.move(steps.calls, 1, #steps.calls, #steps.checks + 1, steps.checks)
  table.insert(body, "return WEFT_OK;")
  return {
    helpers = steps.helpers,
    plans = #steps.helpers > 0,
    comment = table.concat(comment, "\n * "),
    head = ("%s(%s)"):format(symbol, table.concat(parameters, ", ")),
    macro = ("#define %s_arena_size %d"):format(symbol, graph.arena),
    body = body,
  }
end

---@param items (integer|string)[]
---@return string
local function list(items)
  local literals = {}
  for i, item in ipairs(items) do
    literals[i] = item == math.mininteger and "INT64_MIN" or item
  end
  return ("{%d, {%s}}"):format(#items, #items > 0 and table.concat(literals, ", ") or 0)
end

---@param symbol string
---@param fn Function
---@param library string
---@return Printed
local function print_family(symbol, fn, library)
  local spec, shape, parameters = fn.spec, {}, { "const void *src", "void *dst" }
  for k, extent in ipairs(spec.shape) do
    shape[k] = extent == "?" and "extent" .. k - 1 or extent
    parameters[#parameters + 1] = extent == "?" and "int64_t " .. shape[k] or nil
  end
  local fields = { ".kind = WEFT_" .. spec.op:upper() }
  for _, key in ipairs({
    "perm",
    "repeats",
    "before",
    "after",
    "out_shape",
    "start",
    "stop",
    "step",
  }) do
    fields[#fields + 1] = spec[key] and (".%s = %s"):format(key:gsub("^out_", ""), list(spec[key]))
  end
  fields[#fields + 1] = spec.block and ".block = " .. spec.block
  fields[#fields + 1] = spec.mode
    and (".%s = WEFT_%s"):format(spec.op == "pad" and "border" or "mode", spec.mode:upper())
  fields[#fields + 1] = spec.layout and ".layout = WEFT_" .. spec.layout:upper()
  fields[#fields + 1] = spec.op == "pad"
      and (".stored = &(uint64_t){0x%x}"):format(fn.kernels[1].samples[1].fill)
    or nil
  local holes = {
    fields = table.concat(fields, ", "),
    dtype = spec.dtype:upper(),
    shape = list(shape),
    library = library,
  }
  return {
    comment = ("%s of %s. Each call makes a plan."):format(spec.op, tensor_text(spec.dtype, shape)),
    head = ("%s(%s)"):format(symbol, table.concat(parameters, ", ")),
    body = text.template("planned_call.c", holes),
    plans = true,
  }
end

--- Exact kernels must have their `place` in the table already.
---@param lib Library
---@return {declarations: string, direct: string, planned: string}
function functions.print(lib)
  local declarations, definitions = {}, { [true] = {}, [false] = {} }
  for i, fn in ipairs(lib.functions) do
    local symbol = ("weft_%s_%s"):format(lib.name, fn.name)
    local fixed = fn.problem and (fn.problem.warp and print_warp or print_exact)
    local printed = (fn.graph and print_graph or fixed or print_family)(symbol, fn, lib.name)
    declarations[i] = text.fill(
      "/* ${comment} */\n${macro}\nWEFT_API weft_status ${head};\n",
      { comment = printed.comment, head = printed.head, macro = printed.macro or "" }
    )
    for _, helper in ipairs(printed.helpers or {}) do
      table.insert(definitions[true], helper)
    end
    table.insert(
      definitions[printed.plans or false],
      text.fill(
        "weft_status ${head} {\n  ${body}\n}\n",
        { head = printed.head, body = printed.body }
      )
    )
  end
  return {
    declarations = table.concat(declarations, "\n\n"),
    direct = table.concat(definitions[false], "\n\n"),
    planned = table.concat(definitions[true], "\n\n"),
  }
end

return functions
