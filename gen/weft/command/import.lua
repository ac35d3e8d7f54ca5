--- weft import: writes a model's manifest, and reports what became of each node that moves data.
local explain = require("weft.command.explain")
local files = require("weft.files")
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

---@param options {model: string, output: string, shape: string[]}
function import.run(options)
  files.check_replaceable(options.output, { options.model })
  local imported = model.import(options.model, options.shape)
  local lib = library.of("model", manifest.read(options.model, imported.manifest))
  local folder, name = files.split(options.output)
  files.replace(folder, { [name] = imported.manifest })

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
  print(summary:format(options.output, #imported.nodes, #lib.functions, #lib.kernels))
end

return import
