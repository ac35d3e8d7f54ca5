--- weft explain: what each entry became, and why.
local apply = require("weft.tune.apply")
local exact = require("weft.emit.exact")
local fail = require("weft.fail")
local family = require("weft.family")
local host = require("weft.host")
local json = require("dkjson")
local load = require("weft.input.load")
local sources = require("weft.emit.sources")
local targets = require("weft.target.all")
local text = require("weft.text")

local explain = {}

local REASONS = {
  copy = "the elements move whole, and no wider tile fits these axes",
  fill = "no source element is in view",
  ["repeat"] = "each element repeats for a vector or more",
  shuffle = "each vector of a short block comes from a few windows of the source",
  interleave = "a few source rows join into one run of the destination",
  deinterleave = "one run of the source parts into a few destination rows",
  transpose = "the source and the destination are contiguous along different axes",
  strided = "the source and the destination are contiguous along different axes",
  staged = "the two sides are contiguous along different axes, and source rows share cache sets",
  drained = "the two sides are contiguous along different axes, and rows split cache lines",
  fetched = "the two sides are contiguous along different axes, and rows are far apart",
  picked = "the two sides run along different axes, and the source's run has gaps",
  stream = "the two sides are contiguous along different axes, and larger than the cache",
}
local KEY_ORDER = {
  "library",
  "target",
  "entries",
  "name",
  "op",
  "where",
  "tier",
  "signature",
  "schedule",
  "why",
  "tuned",
  "knobs",
  "machine",
  "source_lines",
  "source_bytes",
  "nodes",
  "kernels",
  "free",
  "arena_bytes",
  "bytes",
  "saved_bytes",
}

---@param graph Graph
---@param indices integer[]
---@param placed table<integer, true>
---@return string[]
local function node_names(graph, indices, placed)
  local set, names = {}, {}
  for _, index in ipairs(indices) do
    set[index], placed[index] = true, true
  end
  for i, index in ipairs(text.sorted_keys(set)) do
    names[i] = graph.nodes[index].name
  end
  return names
end

--- A kernel's schedule in words, and the reason for it.
---@param kernel Kernel
---@param target Target
---@return string[], string
local function plan_of(kernel, target)
  if kernel.warp then
    return { "strips of filtered rows for a scale and shift, and otherwise tiles of 128 x 8" },
      "each matrix arrives at run time, and picks its own path"
  end
  local knobs = kernel.knobs and kernel.knobs[target.name]
    or kernel.tier == "family" and family.knobs
    or nil
  local schedule = host.schedule(kernel.samples[1].signature, target.name, knobs)
  local first = schedule.passes[1]
  return exact.describe(schedule), first and REASONS[first.key.kind] or "the output is empty"
end

--- The facts about one entry, as `--json` prints them.
---@param fn Function
---@param target Target
---@return table
function explain.entry(fn, target)
  local entry, placed, written =
    { name = fn.name, op = fn.spec.op, where = fn.spec.where, kernels = {} }, {}, 0
  for i, kernel in ipairs(fn.kernels) do
    local code, schedule, why = sources.kernel(kernel, target), plan_of(kernel, target)
    local step, winner = fn.graph and fn.graph.steps[i], apply.winner(kernel, target.name)
    written = written + (step and step.bytes or 0)
    entry.kernels[i] = {
      name = kernel.name,
      tier = kernel.tier,
      signature = kernel.signature,
      schedule = schedule,
      why = why,
      tuned = winner and { machine = winner.machine, knobs = winner.knobs },
      source_bytes = #code,
      source_lines = select(2, code:gsub("\n", "")) + 1,
      nodes = step and node_names(fn.graph, step.nodes, placed),
    }
  end
  if fn.graph then
    entry.free = {}
    for index, node in ipairs(fn.graph.nodes) do
      entry.free[#entry.free + 1] = not placed[index] and node.name or nil
    end
    -- Traffic is each byte read once and written once.
    entry.arena_bytes, entry.bytes, entry.saved_bytes =
      fn.graph.arena, 2 * written, 2 * (fn.graph.unfused_bytes - written)
  end
  return entry
end

---@param entry table
local function show(entry)
  local function say(format, ...)
    print(text.printable(format:format(...)))
  end
  say("%s: %s, at %s", entry.name, entry.op, entry.where)
  for _, kernel in ipairs(entry.kernels) do
    say(
      "  %s kernel%s",
      kernel.tier,
      kernel.name ~= entry.name and ", shared with " .. kernel.name or ""
    )
    if kernel.nodes then
      say("    nodes      %s", table.concat(kernel.nodes, ", "))
    end
    say("    signature  %s", kernel.signature)
    for i, line in ipairs(kernel.schedule) do
      say(
        "    %-9s  %s%s",
        i == 1 and "schedule" or "",
        line,
        i == 1 and kernel.tier == "family" and " (at a stand-in size)" or ""
      )
    end
    say("    why        %s", kernel.why)
    if kernel.tuned then
      local knobs = kernel.tuned.knobs
      say(
        "    tuned      %s, on %s",
        knobs == "" and "the default won" or knobs,
        kernel.tuned.machine
      )
    end
    say("    code       %d lines, %d bytes of C", kernel.source_lines, kernel.source_bytes)
  end
  if entry.free then
    say("  free nodes   %s", #entry.free > 0 and table.concat(entry.free, ", ") or "none")
    say(
      "  traffic      %d bytes, with %d saved by fusion; arena %d bytes",
      entry.bytes,
      entry.saved_bytes,
      entry.arena_bytes
    )
  end
end

---@param options {inputs: string[], shape: string[], target: string?, json: boolean?}
function explain.run(options)
  local lib = load.library(options)
  local name, entries = options.target or fail.unless("explain", host.usable_isas())[1], {}
  for _, target in ipairs(targets) do
    for i, fn in ipairs(target.name == name and lib.functions or {}) do
      entries[i] = explain.entry(fn, target)
    end
  end
  if options.json then
    print(
      json.encode(
        { library = lib.name, target = name, entries = entries },
        { indent = true, keyorder = KEY_ORDER }
      )
    )
    return
  end
  print(
    ("library %s for %s: %d entries, %d kernels"):format(lib.name, name, #entries, #lib.kernels)
  )
  for _, entry in ipairs(entries) do
    print()
    show(entry)
  end
end

return explain
