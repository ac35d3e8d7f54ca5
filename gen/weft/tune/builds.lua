--- Compiles a sweep's candidates, and makes the command that starts the trial program.
---
--- Here, that program is `weft` itself, and it loads the candidates. For a runner it is compiled
--- from the same sources, with the candidates and its words inside, so only one file travels.
local compile = require("weft.compile")
local files = require("weft.files")
local host = require("weft.host")
local knobs = require("weft.tune.knobs")
local process = require("weft.process")
local text = require("weft.text")

local builds = {}

--- A compiler may be silent for this long, in seconds.
local PATIENCE = 300

--- Where candidates run.
---@class Site: Place
---@field folder string scratch space
---@field device integer its number, or -1 for the CPU
---@field timeout number seconds that a candidate may take over one run
---@field runner? string a shell command
---@field driver? string
---@field group? integer a device's limit on work-items
---@field objects? string[] those of the trial program, once compiled
---@field compiled? integer how many candidates have been

--- The files of the GPU programs, as the OpenCL library's build embeds them.
---@return string
local function texts()
  local rows = {}
  for _, path in ipairs(text.sorted_keys(host.resources)) do
    local name, content = path:match("^templates/gpu/(.*)%.cl$"), host.resources[path]
    rows[#rows + 1] = name
      and ('{"%s", (const unsigned char *)%s, %d},'):format(name, text.quote(content), #content)
  end
  return text.template("tune/texts.c", { rows = rows })
end

---@param site Site
---@param ... string
---@return string[]
local function compiler(site, ...)
  local root = "-I" .. site.folder
  return compile.command("-pipe", root .. "/runtime/include", root .. "/runtime", ...)
end

--- The trial program, less its candidates. None of this is timed, so it is compiled in haste.
---@param site Site
---@return string[] objects
local function compile_program(site)
  files.unpack("gen/host/", site.folder .. "/gen/host")
  local paths, commands, objects = { "texts.c" }, {}, {}
  files.write(site.folder .. "/texts.c", texts())
  for _, path in ipairs(text.sorted_keys(host.resources)) do
    local needed = path:find("^gen/host/") or path:find("^runtime/")
    paths[#paths + 1] = needed and path:find("%.c$") and path or nil
  end
  for i, path in ipairs(paths) do
    local source = site.folder .. "/" .. path
    objects[i] = source .. ".o"
    local level = path:find("^gen/") and "-O1" or "-O0"
    commands[i] = compiler(site, level, "-D_GNU_SOURCE", "-c", source, "-o", objects[i])
  end
  process.run_all(commands, site.folder)
  return objects
end

--- Readies a site for the trial program.
---@param site Site
function builds.start(site)
  files.unpack("runtime/", site.folder .. "/runtime")
  site.objects = site.runner and compile_program(site) or nil
end

--- Parsing the intrinsics takes longer than compiling most kernels, so that is done once. Without
--- a precompiled header, a compiler reads the plain one.
---@param site Site
---@return string path
local function prelude(site)
  local path = site.folder .. "/prelude.h"
  if not site.compiled then
    site.compiled = 0
    local target = assert(knobs.cpu_target(site.target))
    files.write(path, ("#include <weft/stream.h>\n%s\n"):format(target.prelude))
    local command = compiler(site, "-x", "c-header", path, "-o", path .. ".gch")
    process.run_each({ command }, site.folder, PATIENCE)
  end
  return path
end

--- Compiles those of a CPU's candidates that are new. One that does not compile gets a `failure`.
---@param site Site
---@param candidates Candidate[]
function builds.compile(site, candidates)
  local header, fresh, commands = prelude(site), {}, {}
  for _, candidate in ipairs(candidates) do
    if not candidate.symbol then
      site.compiled = site.compiled + 1
      candidate.symbol = "candidate" .. site.compiled
      local source = ("%s/kernel/%s.c"):format(site.folder, candidate.symbol)
      local code = candidate.code:gsub("candidate_" .. site.target, candidate.symbol)
      files.write(source, ("/* knobs: %s */\n%s\n"):format(candidate.label, code))
      candidate.object = source .. ".o"
      table.insert(fresh, candidate)
      table.insert(commands, compiler(site, "-include", header, "-c", source, "-o", source .. ".o"))
    end
  end
  for i, outcome in ipairs(process.run_each(commands, site.folder, PATIENCE)) do
    fresh[i].failure = outcome.failure and "it did not compile: " .. outcome.failure
  end
end

--- Frees the disk that a kernel's candidates took.
---@param site Site
function builds.clear(site)
  host.remove_tree(site.folder .. "/kernel")
end

--- The runner's line for the shell, with the program's path in place of each {} or at the end.
---@param runner string
---@param path string
---@return string[]
local function through(runner, path)
  -- A plain path goes in as it is, so that it also works inside the runner's own quotes.
  local word = path:find("^[%w/._-]+$") and path or '"$1"'
  local line, count = runner:gsub("{}", word)
  return { "/bin/sh", "-c", count > 0 and line or line .. " " .. word, "runner", path }
end

--- Links the candidates, which must be compiled if they are a CPU's.
---@param site Site
---@param candidates Candidate[]
---@param words string[] for the trial program, after its device and cache
---@return string[] command
function builds.command(site, candidates, words)
  local cache = site.runner and "" or site.folder .. "/kernel/cache"
  words = { tostring(site.device), cache, table.unpack(words) }
  local holes, inputs = { declarations = {}, symbols = {}, words = {} }, {}
  for i, candidate in ipairs(site.device < 0 and candidates or {}) do
    holes.declarations[i] = ("weft_kernel_fn %s;"):format(candidate.symbol)
    holes.symbols[i], inputs[i] = candidate.symbol .. ",", candidate.object
  end
  for i, word in ipairs(words) do
    holes.words[i] = text.quote(word) .. ","
  end
  local source, output = site.folder .. "/race.c", site.folder .. "/weft-trial"
  local function link(...)
    files.write(source, text.template("tune/race.c", holes))
    local command = compiler(site, "-o", output, source, table.unpack(inputs))
    process.run_all(
      { table.move({ ... }, 1, select("#", ...), #command + 1, command) },
      site.folder
    )
  end
  if site.runner then
    table.move(site.objects, 1, #site.objects, #inputs + 1, inputs)
    link("-DWEFT_RUNNER", "-I" .. site.folder .. "/gen/host", "-pthread", "-ldl", "-lm")
    return through(site.runner, output)
  elseif #inputs > 0 then
    link("-shared")
  end
  return { "/proc/self/exe", "--trial", #inputs > 0 and output or "", table.unpack(words) }
end

return builds
