--- Portable C, and the interface of every target. Its registers are single elements, so networks
--- come down to loads and stores. The other targets inherit these for pieces under 16 bytes.
local text = require("weft.text")

---@class Target
---@field name string
---@field vector integer bytes in the widest register; 0 in portable C
---@field guard string the preprocessor condition under which its code compiles
---@field attribute string goes before each function
---@field prelude string
---@field lanes fun(): string the arithmetic that warp stages are written over
---@field type fun(size: integer): string
---@field reach fun(size: integer): integer how far one byte shuffle can move a byte
--- Reads the first `count` bytes.
---@field load fun(b: Builder, size: integer, address: string, count: integer): Value
---@field store fun(b: Builder, address: string, value: Value, count: integer)
--- An aligned store that bypasses the cache.
---@field stream fun(b: Builder, address: string, value: Value)
--- The same in lanes of 16 bytes, each aligned. Only x86 needs it.
---@field stream_lanes fun(b: Builder, address: string, value: Value)
---@field splat fun(b: Builder, size: integer, scalar: Value): Value
---@field high_lane fun(b: Builder, value: Value): Value where a register has two lanes
---@field join fun(b: Builder, low: Value, high: Value): Value
---@field zip fun(b: Builder, x: Value, y: Value, grain: integer, high: boolean): Value
---@field permute fun(b: Builder, x: Value, pattern: Labels): Value
--- Nil unless it is cheap.
---@field permute2 fun(b: Builder, x: Value, y: Value, pattern: Labels): Value?
---@field blend fun(b: Builder, x: Value, y: Value, takes_y: Labels): Value
--- Index 0x80 keeps `base`.
---@field lookup fun(b: Builder, base: Value?, window: Value, index: Value): Value
local portable = { name = "portable", vector = 0, guard = "1", attribute = "", prelude = "" }

function portable.lanes()
  return text.template("lanes/portable.h", {})
end

function portable.type(size)
  return ("uint%d_t"):format(8 * size)
end

function portable.reach(size)
  return size
end

function portable.load(b, size, address)
  return b:op(size, ("weft_load%d(%s)"):format(8 * size, address))
end

function portable.store(b, address, value, count)
  b:statement(("memcpy(%s, &%%s, %d);"):format(address, count), value)
end

return portable
