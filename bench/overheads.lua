return {
  tiny = permute { dtype = "f32", shape = { 4, 4 }, perm = { 1, 0 } },
  keys = permute { dtype = "f16", shape = { 1, "?", 12, 64 }, perm = { 0, 2, 3, 1 } },
}
