-- What check.c runs through CUDA and on the CPU. No tensor reaches over 64 KiB from its pointer.
return {
  turn = permute { dtype = "f32", shape = { 70, 131 }, perm = { 1, 0 } },
  to_planar = permute { dtype = "u8", shape = { 48, 100, 3 }, perm = { 2, 0, 1 } },
  upscale = depth_to_space { dtype = "f16", shape = { 1, 8, 20, 32 }, block = 2, mode = "crd" },
  mirror = slice { dtype = "f32", shape = { 9, 40 }, start = { -1, 3 }, stop = { 0, 40 }, step = { -2, 1 } },
  repeated = tile { dtype = "s64", shape = { 7, 6 }, repeats = { 3, 5 } },
  rim = pad { dtype = "f32", shape = { 5, 14, 8 }, before = { 0, 1, 4 }, after = { 1, 1, 0 }, value = 1.1 },
  folded = pad { dtype = "u8", shape = { 9, 11 }, before = { 20, 2 }, after = { 1, 3 }, mode = "reflect" },
  blank = pad { dtype = "f16", shape = { 0 }, before = { 5 }, after = { 4 }, value = 3 },

  crops = warp { dtype = "u8", shape = { 2, 40, 50, 4 }, size = { 20, 37 }, value = { 1, 20, 100, 200 } },
  frame = warp { dtype = "u8", shape = { 2, 40, 50, 1 }, size = { 20, 37 }, format = "nv21", interpolation = "cubic", border = "edge", out_dtype = "f16", out_layout = "nchw", channels = { 2, 1, 0 }, scale = { 0.5, 0.25, 1 }, bias = -3, window = { 2, 1, 30, 16 }, value = 114 },

  chain = graph {
    input { name = "x", dtype = "s8", shape = { 1, 3, 30, 40 } },
    input { name = "m", dtype = "f32", shape = { 3, 3 } },
    pad { from = "x", to = "wide", before = { 0, 0, 2, 2 }, after = { 0, 0, 2, 2 }, mode = "wrap" },
    warp { from = { "wide", "m" }, to = "warped", layout = "nchw", size = { 16, 24 }, border = "symmetric" },
    permute { from = "warped", to = "y", perm = { 0, 2, 3, 1 } },
    output { name = "y" },
  },
}
