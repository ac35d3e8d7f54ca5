std = "lua54"
max_line_length = 100
include_files = { "bench/**/*.lua", "examples/**/*.lua", "gen/**/*.lua", "tests/**/*.lua" }

stds.manifest = {
  read_globals = {
    "concat", "depth_to_space", "expand", "graph", "input", "output", "pad", "permute", "reshape",
    "slice", "space_to_depth", "split", "tensor", "tile", "warp",
  },
}
for _, folder in ipairs({ "bench", "examples", "tests" }) do
  files[folder] = { std = "+manifest" }
end

-- These declare types, so their functions have no bodies.
files["gen/types"] = { unused_args = false }
