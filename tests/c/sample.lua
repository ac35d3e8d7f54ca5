-- The library that the suites for tiers and for generated functions link.
return {
  planar = permute { dtype = "u8", shape = { 20, 30, 3 }, perm = { 2, 0, 1 } },
  keys = permute { dtype = "f16", shape = { 1, "?", 12, 64 }, perm = { 0, 2, 3, 1 } },
  keys_77 = permute { dtype = "f16", shape = { 1, 77, 12, 64 }, perm = { 0, 2, 3, 1 } },
  to_nhwc = permute { dtype = "f32", shape = { "?", 24, "?", "?" }, perm = { 0, 2, 3, 1 } },
  upscale = depth_to_space { dtype = "u8", shape = { 1, 12, "?", "?" }, block = 2, mode = "crd" },
  rim = pad { dtype = "s8", shape = { 5, 7 }, before = { 1, 1 }, after = { 1, 1 }, value = 9 },
  open_rim = pad {
    dtype = "f32",
    shape = { "?", 7 },
    before = { 1, 2 },
    after = { 0, 1 },
    value = 5,
  },
  -- A family has no exact kernel's tables, so these rows are copied and then bordered.
  long_rows = pad {
    dtype = "u8",
    shape = { "?", "?" },
    before = { 0, 2 },
    after = { 0, 2 },
    mode = "wrap",
  },
  mirror = slice { dtype = "u8", shape = { 4 }, step = { -1 } },
  nothing = tile { dtype = "f32", shape = { 2, 3 }, repeats = { 0, 2 } },

  -- Two readers keep `joined` in the arena.
  fork = graph {
    input { name = "a", dtype = "u8", shape = { 2, 2 } },
    input { name = "b", dtype = "u8", shape = { 2, 1 } },
    concat { from = { "a", "b" }, to = "joined", axis = 1 },
    permute { from = "joined", to = "turned", perm = { 1, 0 } },
    pad { from = "joined", to = "framed", before = { 0, 1 }, after = { 0, 0 }, value = 9 },
    output { name = "turned" },
    output { name = "framed" },
  },
  zero_point = graph {
    input { name = "x", dtype = "s8", shape = { 2 }, scale = 0.5, zero_point = -128 },
    pad { from = "x", to = "y", before = { 1 }, after = { 1 } },
    output { name = "y" },
  },
}
