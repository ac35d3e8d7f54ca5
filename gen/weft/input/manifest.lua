--- Reads a manifest into entries, sorted by name.
local fail = require("weft.fail")
local sandbox = require("weft.input.sandbox")
local schema = require("weft.input.schema")
local text = require("weft.text")
local warp = require("weft.input.warp")

local manifest = {}

--- What a constructor made: its checked keys, with `op` as the constructor's name.
---@class Spec
---@field op string
---@field where string file and line
---@field [string] any

---@class Entry
---@field name string
---@field spec Spec

--- Gives a slice all three lists, with numbers for its open ends.
---@param spec Spec
local function close_slice(spec)
  local rank = #(spec.start or spec.stop or spec.step or spec.shape or {})
  for _, key in ipairs({ "start", "stop" }) do
    spec[key] = spec[key] or {}
    for k = 1, #spec[key] > 0 and #spec[key] or rank do
      if (spec[key][k] or "open") == "open" then
        local backward = ((spec.step or {})[k] or 1) < 0
        spec[key][k] = backward == (key == "start") and math.maxinteger or math.mininteger
      end
    end
  end
end

---@param op string
---@param given table
---@param made table<table, Spec>
---@return table
local function read_keys(op, given, made)
  if schema.tensors[op] then
    return schema.read(op, given, schema.tensors[op])
  elseif op ~= "graph" then
    local wired = given.from ~= nil or given.to ~= nil or op == "concat" or op == "split"
    return schema.read(op, given, schema.operators[op], wired and schema.wired or schema.alone)
  end
  local items = {}
  for _ in pairs(given) do
    local item = made[given[#items + 1] or false]
    if not item or not (item.from or schema.tensors[item.op]) then
      fail.with(
        "graph: item %d is not an input, an output, or an operator with from and to",
        #items + 1
      )
    end
    item.used = true
    items[#items + 1] = item
  end
  return { items = items }
end

--- A constructor returns an empty token, so that the manifest cannot change what was checked.
---@param path string
---@param made table<table, Spec>
---@param order Spec[]
---@return table<string, function>
local function constructors(path, made, order)
  local names = {}
  for _, group in ipairs({ schema.operators, schema.tensors, { graph = true } }) do
    for op in pairs(group) do
      names[op] = function(given)
        given = op == "output" and type(given) == "string" and { name = given } or given
        if type(given) ~= "table" then
          fail.with("%s takes keys in braces", op)
        end
        local token, spec = {}, read_keys(op, given, made)
        spec.op, spec.where = op, path .. ":" .. sandbox.line()
        if op == "slice" then
          close_slice(spec)
        elseif op == "warp" then
          warp.complete(spec)
        end
        made[token], order[#order + 1] = spec, spec
        return token
      end
    end
  end
  return names
end

---@param path string
---@param source string
---@return Entry[]
function manifest.read(path, source)
  local made, order, entries = {}, {}, {}
  local result = sandbox.run(path, source, constructors(path, made, order))
  if type(result) ~= "table" or made[result] then
    fail.with("%s: a manifest must end with: return { name = permute { ... }, ... }", path)
  end
  for name, token in pairs(result) do
    local spec = made[token]
    if type(name) ~= "string" or not name:find("^[%a_][%w_]*$") or #name > 200 then
      fail.with(
        "%s: an entry's name must be a C identifier of up to 200 characters, not %s",
        spec and spec.where or path,
        tostring(name):sub(1, 40)
      )
    elseif not spec then
      fail.with("%s: entry %s is not an operator, such as permute { ... }", path, name)
    elseif spec.from or schema.tensors[spec.op] then
      fail.with("%s: entry %s: this %s belongs inside a graph { }", spec.where, name, spec.op)
    end
    spec.used = true
  end
  for _, spec in ipairs(order) do
    if not spec.used then
      fail.with(
        "%s: this %s is not among the returned entries; is its name used twice?",
        spec.where,
        spec.op
      )
    end
  end
  for i, name in ipairs(text.sorted_keys(result)) do
    entries[i] = { name = name, spec = made[result[name]] }
  end
  return entries
end

return manifest
