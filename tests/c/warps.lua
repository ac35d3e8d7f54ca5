-- The library that the suite for generated warp functions links.
return {
  to_tensor = warp {
    dtype = "u8",
    shape = { 1, 1, 2, 3 },
    size = { 1, 3 },
    out_dtype = "f32",
    out_layout = "nchw",
    channels = { 2, 0 },
    scale = { 0.5, 2 },
    bias = -1,
    value = 4,
    window = { 1, 0, 2, 1 },
  },
  pair = warp { dtype = "u8", shape = { 2, 1, 1, 1 }, size = { 1, 1 } },
  any_size = warp { dtype = "u8", shape = { 1, "?", "?", 3 }, size = { 20, "?" }, border = "wrap" },

  crops = graph {
    input { name = "x", dtype = "u8", shape = { 1, 1, 2, 2 }, scale = 0.5, zero_point = 4 },
    input { name = "matrices", dtype = "f32", shape = { 2, 3, 3 } },
    input { name = "index", dtype = "s32", shape = { 2 } },
    permute { from = "x", to = "images", perm = { 3, 1, 2, 0 } },
    warp { from = { "images", "matrices", "index" }, to = "warped", size = { 1, 2 } },
    transient { name = "warped", scale = 2, zero_point = 10 },
    pad { from = "warped", to = "y", before = { 0, 0, 1, 0 }, after = { 0, 0, 0, 0 } },
    output "y",
  },
  from_nv21 = graph {
    input { name = "luma", dtype = "u8", shape = { 1, 2, 1, 1 }, strides = { 0, 4, 1, 1 } },
    input { name = "chroma", dtype = "u8", shape = { 1, 1, 1, 2 } },
    input { name = "matrix", dtype = "f32", shape = { 3, 3 } },
    warp {
      from = { "luma", "matrix", "chroma" },
      to = "rgb",
      size = { 2, 1 },
      format = "nv21",
      full_range = true,
    },
    output "rgb",
  },
}
