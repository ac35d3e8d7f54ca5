--- A library as one source and one header, for a machine with no runtime, heap or stdio.
local excerpt = require("weft.emit.standalone_excerpt")
local fail = require("weft.fail")
local functions = require("weft.emit.functions")
local host = require("weft.host")
local library = require("weft.library")
local sources = require("weft.emit.sources")
local stages = require("weft.emit.stages")
local targets = require("weft.target.all")
local text = require("weft.text")

local standalone = {}

--- Firmware knows its CPU, so the compiler's flags choose the instruction set.
local ENABLED_BY = {
  avx2 = "defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)",
  avx512 = "defined(__AVX512VBMI__) && defined(__AVX512DQ__) && defined(__AVX512VL__)",
  neon = "defined(__ARM_NEON)",
}

--- In an order in which they can share a file.
local HEADERS = {
  "runtime/include/weft/weft.h",
  "runtime/include/weft/warp.h",
  "runtime/include/weft/cpu.h",
  "runtime/include/weft/kernel.h",
  "runtime/include/weft/stream.h",
  "runtime/include/weft/stages.h",
  "runtime/base.h",
  "runtime/move.h",
  "runtime/schedule.h",
  "runtime/plan.h",
  "runtime/warp/warp.h",
}
local DRIVER = {
  "runtime/error.c",
  "runtime/dtype.c",
  "runtime/tensor.c",
  "runtime/signature.c",
  "runtime/plan.c",
}

---@param warps boolean
---@return Declaration[]
local function read_runtime(warps)
  if not warps then
    return excerpt.read(HEADERS)
  end
  local paths = table.move(DRIVER, 1, #DRIVER, #HEADERS + 1, { table.unpack(HEADERS) })
  for _, path in ipairs(text.sorted_keys(host.resources)) do
    paths[#paths + 1] = path:match("^runtime/warp/.*%.c$")
  end
  return excerpt.read(paths, host.resources["templates/standalone/overrides.c"])
end

--- Best first, and portable C last.
---@param names string[]
---@return Target[]
local function chosen_targets(names)
  local named, chosen = { portable = true }, {}
  for _, name in ipairs(names) do
    if not ENABLED_BY[name] and name ~= "portable" then
      fail.with("--standalone writes C for a CPU, so it does not take --target %s", name)
    end
    named[name] = true
  end
  for i = #targets, 1, -1 do
    chosen[#chosen + 1] = named[targets[i].name] and targets[i] or nil
  end
  return chosen
end

--- Parts the kernels into moves and warps, and gives each move its place.
---@param lib Library
---@return Kernel[] moves, Kernel[] warps
local function sort_kernels(lib)
  for _, fn in ipairs(lib.functions) do
    if not fn.problem and not fn.graph then
      fail.with(
        '%s: entry %s has a "?", which needs the runtime and its heap: with --standalone, '
          .. "list an entry for each size",
        fn.spec.where,
        fn.name
      )
    end
  end
  local moves, warps = {}, {}
  for _, kernel in ipairs(lib.kernels) do
    kernel.place = not kernel.warp and #moves or nil
    table.insert(kernel.warp and warps or moves, kernel)
  end
  return moves, warps
end

--- One target's kernels, and the lists by which functions find them.
---@param target Target
---@param moves Kernel[]
---@param warps Kernel[]
---@return string
local function print_target(target, moves, warps)
  local parts, exact, patterns = { target.prelude }, {}, {}
  local function define(kernel, type, suffix)
    local symbol = kernel.symbol .. "_" .. target.name .. suffix
    local head = ("%s %s%%f[^%%w_]"):format(type, symbol)
    table.insert(parts, (sources.kernel(kernel, target):gsub(head, "static %0")))
    return symbol
  end
  for i, kernel in ipairs(moves) do
    exact[i] = define(kernel, "void", "") .. ","
  end
  parts[#parts + 1] = #moves > 0 and text.template("standalone/moves.c", { rows = exact }) or nil
  parts[#parts + 1] = #warps > 0 and stages.prelude(target):gsub("#include <weft/.-\n", "") or nil
  for i, kernel in ipairs(warps) do
    patterns[i] = ("{.pattern = %s, .length = %d,\n .stages = {&%s}},"):format(
      sources.pattern(kernel),
      #kernel.numbers,
      define(kernel, "const weft_warp_stages", "_stages")
    )
  end
  parts[#parts + 1] = #warps > 0 and text.template("standalone/warps.c", { rows = patterns }) or nil
  return (table.concat(parts, "\n\n"):gsub("^\n+", ""))
end

---@param chosen Target[]
---@param moves Kernel[]
---@param warps Kernel[]
---@return string
local function print_targets(chosen, moves, warps)
  local lines = {}
  for i, target in ipairs(chosen) do
    local condition = ENABLED_BY[target.name]
    if condition then
      table.insert(
        lines,
        ("#%s %s && %s"):format(i == 1 and "if" or "elif", target.guard, condition)
      )
    elseif i > 1 then
      table.insert(lines, "#else")
    end
    table.insert(lines, print_target(target, moves, warps))
  end
  lines[#lines + 1] = #chosen > 1 and "#endif" or nil
  return table.concat(lines, "\n")
end

--- What a header shares with other standalone ones, and with the runtime's header of this name.
---@param header string
---@param body string
---@return string
local function print_shared(header, body)
  return body ~= "" and text.template("standalone/shared.h", { header = header, body = body }) or ""
end

--- A function shares its file with the runtime's private names, which other libraries never see.
---@param lib Library
---@param runtime Declaration[]
local function check_names(lib, runtime)
  local used = excerpt.index(runtime)
  for _, fn in ipairs(lib.functions) do
    library.check_unused(fn.spec.where, used, ("weft_%s_%s"):format(lib.name, fn.name))
  end
end

---@param lib Library
---@param names string[] of the instruction sets to hold besides portable C
---@return table<string, string> contents by file name
function standalone.of(lib, names)
  local chosen, moves, warps = chosen_targets(names), sort_kernels(lib)
  local runtime, taken, printed = read_runtime(#warps > 0), {}, functions.print(lib)
  check_names(lib, runtime)
  local status = excerpt.needed(runtime, "weft_status", taken)
  local warp_args =
    excerpt.needed(runtime, #warps > 0 and "weft_warp_args WEFT_WARP_STACK" or "", taken)
  local holes = {
    version = host.version,
    library = lib.name,
    declarations = printed.declarations:gsub("WEFT_API ", ""),
    status = print_shared("WEFT", status),
    warp_args = print_shared("WARP", warp_args),
    includes = #warps > 0 and { "#include <inttypes.h>", "#include <math.h>" } or "",
    -- Some helpers serve only the instruction sets that are not compiled.
    pragma = #chosen > 1 and text.template("standalone/unused.c", {}) or "",
    kernels = print_targets(chosen, moves, warps),
    functions = printed.direct .. "\n\n" .. printed.planned,
  }
  holes.runtime = excerpt.needed(runtime, holes.kernels .. holes.functions, taken)
  local contents = {}
  for _, suffix in ipairs({ ".c", ".h" }) do
    contents[lib.name .. suffix] = text.file("standalone/library" .. suffix, holes)
  end
  return contents
end

return standalone
