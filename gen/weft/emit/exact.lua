--- Prints a schedule as an exact kernel: its loops with constant bounds, around its tiles.
local text = require("weft.text")
local tile = require("weft.emit.tile")

local exact = {}

---@class Loop
---@field count? integer nil if it is the slab's
---@field src integer
---@field dst integer
---@field period integer

---@class Pass
---@field key TileKey
---@field args TileArgs
---@field loops Loop[] those outside the tile
---@field reads "src"|"dst"|"nothing"
---@field only integer the one grain whose slabs it runs on, or -1
---@field src_offset integer
---@field dst_offset integer

---@class SlabAxis
---@field extent integer
---@field src integer
---@field dst integer
---@field border string
---@field before integer
---@field after integer

---@class Schedule
---@field passes Pass[]
---@field axes SlabAxis[]
---@field indices integer
---@field cut Loop
---@field grains integer
---@field most integer
---@field streams integer 1 or 0

--- A sum of terms, less those that are zero.
---@param base string
---@param terms [string, integer][]
---@return string
local function sum(base, terms)
  for _, term in ipairs(terms) do
    if term[2] ~= 0 then
      base = ("%s %s %s * %d"):format(base, term[2] < 0 and "-" or "+", term[1], math.abs(term[2]))
    end
  end
  return base
end

---@param head string
---@param body string|string[]
---@return string
local function block(head, body)
  return text.fill("${head} {\n  ${body}\n}\n", { head = head, body = body })
end

--- A pass's tile as a function, and the loops that call it.
---@param target Target
---@param name string
---@param pass Pass
---@return string definition, string call
local function print_pass(target, name, pass)
  local body, used = tile.body(target, pass.key, pass.args)
  local src_terms, dst_terms = {}, {}
  for k, loop in ipairs(pass.loops) do
    src_terms[k], dst_terms[k] = { "i" .. k, loop.src }, { "i" .. k, loop.dst }
  end
  local parameters, arguments = {}, {}
  local function pass_on(needed, parameter, argument)
    if needed then
      table.insert(parameters, parameter)
      table.insert(arguments, argument)
    end
  end
  pass_on(used.src, "const uint8_t *src", sum(text.plus(pass.reads, pass.src_offset), src_terms))
  pass_on(true, "uint8_t *dst", sum(text.plus("dst", pass.dst_offset), dst_terms))
  pass_on(not pass.args.outer, "int64_t outer_count", "slab.count")
  pass_on(not pass.args.inner, "int64_t inner_count", "slab.count")
  pass_on(used.fill, "uint64_t fill", "fill")
  local call = ("%s(%s);"):format(name, table.concat(arguments, ", "))
  for k = #pass.loops, 1, -1 do
    call = block(
      ("for (int64_t i%d = 0; i%d < %s; i%d++)"):format(
        k,
        k,
        pass.loops[k].count or "slab.count",
        k
      ),
      call
    )
  end
  if pass.only >= 0 then
    call = block(("if (slab.at == %d)"):format(pass.only), call)
  end
  return tile.define(target, name, table.concat(parameters, ", "), body), call
end

--- The loop over slabs. `calls` holds what runs inside the source's extent, and what runs outside.
---@param schedule Schedule
---@param calls table<boolean, string[]>
---@return string
local function print_slabs(schedule, calls)
  local cut = schedule.cut
  local lines, outside, src_terms, dst_terms =
    {}, {}, { { "slab.at", cut.src } }, { { "slab.at", cut.dst } }
  local inside = schedule.indices
  for k, axis in ipairs(schedule.axes) do
    local total, index, folded = axis.before + axis.extent + axis.after, "o" .. k, "o" .. k
    inside = inside // total
    lines[#lines + 1] = ("const int64_t %s = slab.index%s%s;"):format(
      index,
      inside > 1 and " / " .. inside or "",
      k > 1 and " % " .. total or ""
    )
    if total > axis.extent then
      folded = "p" .. k
      lines[#lines + 1] = ("const int64_t %s WEFT_UNUSED = weft_fold(WEFT_%s, %s, %d);"):format(
        folded,
        axis.border:upper(),
        text.plus(index, -axis.before),
        axis.extent
      )
      outside[#outside + 1] = axis.border == "constant" and folded .. " < 0" or nil
    end
    table.insert(src_terms, { folded, axis.src })
    table.insert(dst_terms, { index, axis.dst })
  end
  lines[#lines + 1] = ("dst = %s;"):format(sum("output", dst_terms))
  if #outside > 0 then
    lines[#lines + 1] = block(
      ("if (%s)"):format(table.concat(outside, " || ")),
      { table.concat(calls[false], "\n"), "continue;" }
    )
  end
  lines[#lines + 1] = ("src = %s;"):format(sum("input", src_terms))
  lines[#lines + 1] = table.concat(calls[true], "\n")
  return text.template("slabs.c", {
    indices = schedule.indices,
    grains = schedule.grains,
    count = cut.count,
    grain = cut.period,
    most = math.min(schedule.most, schedule.grains),
    body = lines,
  })
end

--- A line for each pass of a schedule.
---@param schedule Schedule
---@return string[]
function exact.describe(schedule)
  local lines = {}
  for i, pass in ipairs(schedule.passes) do
    local counts = {}
    for k, loop in ipairs(pass.loops) do
      counts[k] = loop.count or "slab"
    end
    local args = pass.args
    lines[i] = ("%s%s over %s x %s%s%s%s"):format(
      pass.reads == "src" and "" or "border: ",
      tile.name(pass.key),
      args.outer or "slab",
      args.inner or "slab",
      #counts > 0 and ", inside loops of " .. table.concat(counts, " x ") or "",
      args.ahead ~= 0 and ", prefetched" or "",
      args.stream ~= 0 and ", streamed" or ""
    )
  end
  if schedule.indices * schedule.grains > 1 then
    lines[#lines + 1] = ("slabs: %d x %d grains of %d"):format(
      schedule.indices,
      schedule.grains,
      schedule.cut.period
    )
  end
  return lines
end

---@param target Target
---@param symbol string
---@param kernel Kernel
---@param schedule Schedule
---@return string
function exact.define(target, symbol, kernel, schedule)
  local definitions, calls = {}, { [true] = {}, [false] = {} }
  for i, pass in ipairs(schedule.passes) do
    local call
    definitions[i], call = print_pass(target, ("%s_pass%d"):format(symbol, i), pass)
    table.insert(calls[pass.reads ~= "nothing"], call)
  end
  local body = { "if (part) return;", table.concat(calls[true], "\n") }
  if schedule.indices * schedule.grains > 1 or schedule.cut.count > 1 then
    body = { print_slabs(schedule, calls) }
  end
  body[#body + 1] = schedule.streams ~= 0 and "WEFT_FENCE();" or nil
  local holes = {
    signature = kernel.signature,
    schedule = table.concat(exact.describe(schedule), "\n* "),
    tiles = table.concat(definitions, "\n\n"),
    attribute = target.attribute,
    symbol = symbol,
    body = body,
  }
  return text.template("exact.c", holes)
end

return exact
