--- The command line.
local argparse = require("argparse")
local devices = require("weft.command.devices")
local explain = require("weft.command.explain")
local fail = require("weft.fail")
local generate = require("weft.command.generate")
local host = require("weft.host")
local import = require("weft.command.import")
local targets = require("weft.target.all")
local trial = require("weft.command.trial")
local tune = require("weft.command.tune")

local RUN = {
  gen = generate.gen,
  build = generate.build,
  stock = generate.stock,
  check = trial.check,
  bench = trial.bench,
  tune = tune.run,
  merge = tune.merge,
  explain = explain.run,
  import = import.run,
  devices = devices.list,
}

---@param command any
---@return any
local function with_shapes(command)
  command
    :option("--shape", "Pin a model's input, such as images=1x3x640x640. A size may be ?.")
    :argname("NAME=SIZES")
    :count("*")
  return command
end

---@param command any
---@return any
local function with_inputs(command)
  command
    :argument("inputs", "Manifests (.lua), ONNX models (.onnx) or recordings.")
    :argname("INPUT")
    :args("+")
  return with_shapes(command)
end

---@param command any
local function with_tuning(command)
  command:option("--tuning", "Use the winners in this file from `weft tune`."):argname("FILE")
  command:flag("--strict-tuning", "Make a stale or missing entry an error.")
  command:option("--machine", "The CPU whose winners to use, if not this one."):argname("NAME")
end

---@param parser any
---@param isas string[]
---@return any
local function add_tune(parser, isas)
  local command =
    with_inputs(parser:command("tune", "Sweep each kernel's schedules, and record the winners."))
  command:option("-o --output", "The tuning file to add to."):argname("FILE"):count(1)
  command
    :option("--budget", "Seconds for the whole sweep, if not 4 for each kernel.")
    :argname("SECONDS")
  command:option("--candidates", "The most to try for each kernel."):argname("N")
  command:option("--timeout", "When one run counts as hung.", "30"):argname("SECONDS")
  command:flag("--fresh", "Also sweep the kernels that the file already has.")
  command:option("--shard", "Sweep only share I of N, counting from 1.", "1/1"):argname("I/N")
  command
    :option(
      "--runner",
      "A shell command that runs a program from $CC, whose path replaces {} or goes last."
    )
    :argname("COMMAND")
  command:option("--machine", "The name to record, if not the CPU's model."):argname("NAME")
  command:option("--target", "The instruction set, if not the CPU's best."):choices(isas)

  local merge = parser:command("merge", "Join tuning files. Of two entries, the later wins.")
  merge:argument("files", "Tuning files."):argname("FILE"):args("+")
  merge:option("-o --output", "The tuning file to add to."):argname("FILE"):count(1)
  return command
end

---@return any
local function make_parser()
  local names = {}
  for i, target in ipairs(targets) do
    names[i] = target.name
  end
  local parser = argparse("weft", "Generates kernels that move tensors.")
    :command_target("command")
    :help_max_width(100)
  parser:flag("--version", "Print the version."):action(function()
    print("weft " .. host.version)
    os.exit(0)
  end)

  local from_model = with_shapes(parser:command("import", "Write a manifest from an ONNX model."))
  from_model:argument("model", "The model."):argname("MODEL.onnx")
  from_model:option("-o --output", "The manifest to write."):argname("FILE")

  local gen =
    with_inputs(parser:command("gen", "Write C sources and a header, or OpenCL or CUDA source."))
  local build = with_inputs(
    parser:command("build", "Generate and compile a shared object, with $CC and $CFLAGS.")
  )
  local stock = parser:command("stock", "Write the sources of the stock kernels."):hidden(true)
  for _, command in ipairs({ gen, build, stock }) do
    command
      :option(
        "-o --output",
        command == build and "The shared object to write." or "The folder to write in."
      )
      :argname(command == build and "FILE.so" or "DIR")
      :count(1)
    command
      :option(
        "--target",
        "Only this instruction set, besides portable C"
          .. (command == gen and "; or a GPU language" or "")
          .. ". May be repeated."
      )
      :choices(command == gen and { "opencl", "cuda", table.unpack(names) } or names)
      :count("*")
    command:option("--name", "The library's name, if not the first input's.")
  end

  gen:flag("--standalone", "Write one .c and one .h that need only a C11 compiler.")
  from_model
    :option("--rewrite", "Also write the model with custom nodes in place of its moves.")
    :argname("OUT.onnx")

  local check = with_inputs(
    parser:command(
      "check",
      "Compare every kernel with the reference, on each instruction set here."
    )
  )
  local bench =
    with_inputs(parser:command("bench", "Check every kernel and time it beside memcpy."))
  local sweep = add_tune(parser, names)
  for _, command in ipairs({ check, bench, sweep }) do
    command:option("--device", "cpu, or opencl[:N] with N from `weft devices`.", "cpu")
  end
  parser:command("devices", "List the OpenCL devices.")
  local why = with_inputs(
    parser:command("explain", "Show each kernel's signature, schedule and code size, and why.")
  )
  why:option("--target", "The instruction set, if not this CPU's."):choices(names)
  for _, command in ipairs({ bench, sweep, why }) do
    command:flag("--json", "Print JSON.")
  end
  for _, command in ipairs({ bench, sweep }) do
    command:option("--report", "Also write a page that plots the results."):argname("FILE.html")
  end
  for _, command in ipairs({ gen, build, check, bench, why }) do
    with_tuning(command)
  end
  return parser
end

--- An unset shell variable gives an empty path, under which a folder's files would go in the root.
---@param options table
---@return integer? status
local function run(options)
  for _, name in ipairs({ "output", "report", "rewrite" }) do
    fail.unless("--" .. name, options[name] ~= "", "the path is empty")
  end
  return RUN[options.command](options)
end

---@param problem any
---@return string
local function describe(problem)
  return type(problem) == "table" and problem.message
    or debug.traceback("internal error: " .. tostring(problem), 2)
end

---@param arguments string[]
---@return integer status
return function(arguments)
  collectgarbage("generational")
  local options = make_parser():parse(arguments)
  local ok, result = xpcall(run, describe, options)
  if not ok then
    io.stderr:write("weft: ", (tostring(result):gsub("[^%C\n\t]", "?")), "\n")
  end
  return ok and (result or 0) or 1
end
