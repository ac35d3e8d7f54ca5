--- Resolves the names in a `graph { }` entry and has the runtime fuse it.
local fail = require("weft.fail")
local host = require("weft.host")

local graph = {}

---@class Graph: PreparedGraph
---@field declared Spec[] the tensors, in the order of `tensors`
---@field nodes Spec[]
---@field unfused_bytes integer what the nodes would write one by one

---@param spec Spec
local function pair_up_quantisation(spec)
  if spec.zero_point and not spec.scale then
    fail.with("%s: input: zero_point needs a scale", spec.where)
  end
  local given = spec.zero_point or { 0 }
  if spec.scale and #given ~= 1 and #given ~= #spec.scale then
    fail.with("%s: input: there are %d scales but %d zero points", spec.where, #spec.scale, #given)
  end
  spec.zero_point = {}
  for c = 1, #(spec.scale or {}) do
    spec.zero_point[c] = given[c] or given[1]
  end
end

---@param items Spec[]
---@return Spec[] tensors, Spec[] nodes
local function wire(items)
  local tensors, nodes, ids = {}, {}, {}
  for _, item in ipairs(items) do
    if not item.from then
      if ids[item.name] then
        fail.with("%s: tensor %s is declared twice", item.where, item.name)
      elseif (item.shape == nil) ~= (item.dtype == nil) then
        fail.with("%s: output: give both dtype and shape, or neither", item.where)
      end
      pair_up_quantisation(item)
      ids[item.name] = #tensors
      table.insert(tensors, item)
    end
  end
  local function ids_of(names)
    local list = {}
    for i, name in ipairs(names) do
      if not ids[name] then
        ids[name] = #tensors
        table.insert(tensors, { op = "transient", name = name })
      end
      list[i] = ids[name]
    end
    return list
  end
  for _, item in ipairs(items) do
    if item.from then
      if item.sizes and #item.sizes ~= #item.to then
        fail.with("%s: split: there are %d sizes for %d outputs", item.where, #item.sizes, #item.to)
      end
      item.name = item.name or item.to[1]
      item.inputs, item.outputs = ids_of(item.from), ids_of(item.to)
      table.insert(nodes, item)
    end
  end
  return tensors, nodes
end

--- The line of the item that a runtime message starts by naming.
---@param spec Spec
---@param message string
---@return string
local function blame(spec, message)
  for _, item in ipairs(spec.items) do
    local start = (item.from and "operator " or "tensor ") .. tostring(item.name)
    if message:sub(1, #start) == start and message:find("^[: ]", #start + 1) then
      return item.where
    end
  end
  return spec.where
end

--- A warp's output has its image's type unless it says otherwise. Moves keep that of their input.
---@param tensors Spec[]
---@param nodes Spec[]
local function type_warps(tensors, nodes)
  local writers = {}
  for _, node in ipairs(nodes) do
    for _, id in ipairs(node.outputs) do
      writers[id] = node
    end
  end
  for _, node in ipairs(nodes) do
    local id, steps = node.inputs[1], 0
    while node.op == "warp" and not node.out_dtype and id and steps <= #nodes do
      local writer = writers[id] or { inputs = {} }
      node.out_dtype, id, steps =
        tensors[id + 1].dtype or writer.out_dtype, writer.inputs[1], steps + 1
    end
  end
end

---@param spec Spec
---@return Graph
function graph.prepare(spec)
  local tensors, nodes = wire(spec.items)
  type_warps(tensors, nodes)
  local unfused, message = host.prepare_graph(tensors, nodes, false)
  unfused = fail.unless(message and blame(spec, message) or "", unfused, message)
  local fused = fail.unless(spec.where, host.prepare_graph(tensors, nodes, true)) --[[@as Graph]]
  fused.declared, fused.nodes, fused.unfused_bytes = tensors, nodes, 0
  for _, step in ipairs(unfused.steps) do
    fused.unfused_bytes = fused.unfused_bytes + step.bytes
  end
  return fused
end

return graph
