-- The example manifest. `./dev demo` times it, and generated/ holds its output.
return {
  -- A packed RGB frame to three planes.
  to_planar = permute { dtype = "u8", shape = { 1080, 1920, 3 }, perm = { 2, 0, 1 } },

  -- A feature map from NCHW to NHWC.
  to_nhwc = permute { dtype = "f32", shape = { 1, 64, 56, 56 }, perm = { 0, 2, 3, 1 } },

  -- Attention keys, for a sequence whose length arrives at run time.
  keys = permute { dtype = "f16", shape = { 1, "?", 12, 64 }, perm = { 0, 2, 3, 1 } },

  -- PyTorch's pixel shuffle.
  upscale = depth_to_space { dtype = "f32", shape = { 1, 48, 135, 240 }, block = 4, mode = "crd" },

  -- A rim of the zero point around small planes.
  rim = pad {
    dtype = "s8",
    shape = { 512, 14, 14 },
    before = { 0, 1, 1 },
    after = { 0, 1, 1 },
    value = -128,
  },

  -- Three nodes that fuse into one kernel.
  channel_shuffle = graph {
    input { name = "x", dtype = "f32", shape = { 1, 116, 28, 28 } },
    reshape { from = "x", to = "groups", out_shape = { 1, 2, 58, 28, 28 } },
    permute { from = "groups", to = "mixed", perm = { 0, 2, 1, 3, 4 } },
    reshape { from = "mixed", to = "y", out_shape = { 1, 116, 28, 28 } },
    output { name = "y" },
  },
}
