--- The CPU targets, in the order of weft_isa.
---@type Target[]
return {
  require("weft.target.portable"),
  require("weft.target.avx2"),
  require("weft.target.avx512"),
  require("weft.target.neon"),
}
