--- weft import: writes a model's manifest, or the model with custom nodes, and reports what became
--- of each node that moves data.
local explain = require("weft.command.explain")
local fail = require("weft.fail")
local files = require("weft.files")
local host = require("weft.host")
local library = require("weft.library")
local manifest = require("weft.input.manifest")
local model = require("weft.input.model")
local portable = require("weft.target.portable")
local text = require("weft.text")

local import = {}

--- For each entry, a function from a node's label to what became of it.
---@param lib Library
---@return table<string, fun(node: string): string>
local function fates(lib)
  local by_entry = {}
  for _, fn in ipairs(lib.functions) do
    local entry, counts, company = explain.entry(fn, portable), {}, {}
    for _, kernel in ipairs(entry.kernels) do
      for _, name in ipairs(kernel.nodes or {}) do
        counts[name], company[name] =
          (counts[name] or 0) + 1, math.max(company[name] or 0, #kernel.nodes)
      end
    end
    by_entry[fn.name] = function(node)
      if not fn.graph then
        return ("%s kernel %s"):format(entry.kernels[1].tier, fn.name)
      elseif not counts[node] then
        return "free: it moves nothing in graph " .. fn.name
      end
      local kernels = counts[node] == 1 and "exact kernel" or counts[node] .. " exact kernels"
      return ("%s in graph %s%s"):format(
        kernels,
        fn.name,
        company[node] > 1 and (", fused from %d nodes"):format(company[node]) or ""
      )
    end
  end
  return by_entry
end

---@param imported Imported
---@param lib Library
---@param output string
local function report_manifest(imported, lib, output)
  local fate = fates(lib)
  for _, node in ipairs(imported.nodes) do
    local outcome = node.entry and fate[node.entry](node.label)
      or ("%s: %s"):format(node.verdict, node.reason)
    print(text.printable(("%-13s %s -> %s"):format(node.op, node.name, outcome)))
  end
  for _, line in ipairs(imported.advice) do
    print(text.printable(line))
  end
  local summary = "%s: nodes %d, entries %d, kernels %d"
  print(summary:format(output, #imported.nodes, #lib.functions, #lib.kernels))
end

--- Readies the outputs' folders first, so that a bad path for one leaves the other unwritten.
---@param contents table<string, string> by path
local function write_all(contents)
  local places = {}
  for path in pairs(contents) do
    local folder, name = files.split(path)
    files.make_folders(folder)
    local _ <close> = files.scratch(folder)
    local place = host.real_path(folder) .. "/" .. name
    fail.unless("cannot write " .. path, not places[place], "it is both outputs")
    places[place] = true
  end
  for path, content in pairs(contents) do
    files.replace_one(path, content)
  end
end

---@param options {model: string, output: string?, rewrite: string?, shape: string[]}
function import.run(options)
  local output, rewrite = options.output, options.rewrite
  fail.unless("import", output or rewrite, "give -o MANIFEST, --rewrite OUT.onnx or both")
  fail.unless("cannot write " .. (output or ""), output ~= rewrite, "it is both outputs")
  for _, path in pairs({ output, rewrite }) do
    files.check_replaceable(path, { options.model })
  end
  local imported = model.import(options.model, options.shape, rewrite)
  local lib = library.of("model", manifest.read(options.model, imported.manifest))
  local contents = output and { [output] = imported.manifest } or {}
  if rewrite then
    contents[rewrite] = imported.rewritten
  end
  write_all(contents)

  if output then
    report_manifest(imported, lib, output)
  end
  for i, line in ipairs(imported.changes or {}) do
    print(text.printable(i == #imported.changes and ("%s: %s"):format(rewrite, line) or line))
  end
end

return import
