--- Turns entries into a library: its functions, and one kernel for each distinct signature.
local fail = require("weft.fail")
local family = require("weft.family")
local graph = require("weft.input.graph")
local host = require("weft.host")
local warp = require("weft.input.warp")

local library = {}

local MAX_ENTRIES, MAX_KERNELS = 20000, 20000

---@class Kernel
---@field name string the first entry to need it
---@field label string its name in a report, unlike that of the entry's other kernels
---@field symbol string
---@field tier "exact"|"family"|"stock"
---@field signature string
---@field numbers integer[]
---@field samples Problem[] problems that it solves; an exact kernel has one
---@field leading integer

---@class Function: Entry
---@field kernels Kernel[]
---@field problem? Problem for an operator of fixed size
---@field graph? Graph

---@class Library
---@field name string
---@field functions Function[]
---@field kernels Kernel[]
---@field by_signature table<string, Kernel>

---@param lib Library
---@param fn Function
---@param kernel table
local function add_kernel(lib, fn, kernel)
  if not lib.by_signature[kernel.signature] then
    if #lib.kernels == MAX_KERNELS then
      fail.with("%s: a library holds at most %d kernels", fn.spec.where, MAX_KERNELS)
    end
    kernel.name = fn.name
    kernel.label = #fn.kernels == 0 and fn.name
      or ("%s:%s"):format(fn.name, fn.graph and #fn.kernels + 1 or "batch1")
    kernel.symbol = ("wk%s_%s_%s"):format(
      #fn.kernels > 0 and #fn.kernels + 1 or "",
      lib.name,
      fn.name
    )
    kernel.tier = kernel.signature:find("?", 1, true) and "family" or "exact"
    lib.by_signature[kernel.signature] = kernel
    table.insert(lib.kernels, kernel)
  end
  table.insert(fn.kernels, lib.by_signature[kernel.signature])
end

---@param problem Problem
---@param sample? Problem one that fits, if `problem` is a pattern
---@return table
local function exact(problem, sample)
  return {
    signature = problem.signature,
    numbers = problem.numbers,
    samples = { sample or problem },
    warp = problem.warp,
    leading = 1,
  }
end

---@param spec Spec
---@return boolean
local function has_wildcard(spec)
  return table.concat(spec.shape):find("?", 1, true) ~= nil
end

--- A batch of 1 has an axis fewer and so another signature. It is too common to leave to stock.
---@param lib Library
---@param fn Function
local function add_family(lib, fn)
  local spec = fn.spec
  add_kernel(lib, fn, family.of(spec))
  local single = setmetatable({ shape = { 1, table.unpack(spec.shape, 2) } }, { __index = spec })
  if spec.shape[1] == "?" then
    local ok, kernel = pcall(function()
      return has_wildcard(single) and family.of(single) or exact(assert(host.lower(single)))
    end)
    if ok and kernel.signature ~= fn.kernels[1].signature then
      add_kernel(lib, fn, kernel)
    end
  end
end

--- Refuses a C name that the runtime's headers or an earlier entry already use.
---@param where string
---@param symbols table<string, any>
---@param symbol string
function library.check_unused(where, symbols, symbol)
  if symbols[symbol] then
    fail.with(
      "%s: the name %s is one that Weft uses; rename the entry or the library",
      where,
      symbol
    )
  end
end

---@param entries Entry[]
function library.check_count(entries)
  local extra = entries[MAX_ENTRIES + 1]
  if extra then
    fail.with("%s: a library holds at most %d entries", extra.spec.where, MAX_ENTRIES)
  end
end

---@param name string
---@param entries Entry[]
---@param derived? boolean whether the name is only a file's, such as "run", and so may give way
---@return Library
function library.of(name, entries, derived)
  local lib, seen, symbols =
    { name = name, functions = {}, kernels = {}, by_signature = {} }, {}, {}
  library.check_count(entries)
  for path, content in pairs(host.resources) do
    for symbol in
      (path:find("^runtime/include/") and content or ""):gsub("/%*.-%*/", ""):gmatch("weft_[%w_]+")
    do
      symbols[symbol] = true
    end
  end
  if derived and symbols["weft_" .. name] then
    name = name .. "_kernels"
    lib.name = name
  end
  library.check_unused("library " .. name, symbols, "weft_" .. name)
  for i, entry in ipairs(entries) do
    local spec = entry.spec
    if seen[entry.name] then
      fail.with("%s: entry %s is also at %s", spec.where, entry.name, seen[entry.name])
    end
    library.check_unused(spec.where, symbols, ("weft_%s_%s"):format(name, entry.name))
    seen[entry.name] = spec.where
    local fn = { name = entry.name, spec = spec, kernels = {} }
    lib.functions[i] = fn
    if spec.op == "graph" then
      fn.graph = graph.prepare(spec)
      symbols[("weft_%s_%s_arena_size"):format(name, entry.name)] = true
      for _, step in ipairs(fn.graph.steps) do
        add_kernel(lib, fn, exact(step))
      end
    elseif spec.op == "warp" then
      local sample
      fn.problem, sample = warp.lower(spec)
      add_kernel(lib, fn, exact(fn.problem, sample))
    elseif spec.problem or not has_wildcard(spec) then
      fn.problem = spec.problem or fail.unless(spec.where, host.lower(spec))
      add_kernel(lib, fn, exact(fn.problem))
    else
      add_family(lib, fn)
    end
  end
  return lib
end

return library
