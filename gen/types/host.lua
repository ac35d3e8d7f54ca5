---@meta weft.host
--- What gen/host/ gives Lua. A function that can fail returns nil and a message.

---@alias Image {dtype: string, layout: string, height: integer, width: integer, channels: integer}

--- A weft_warp, with the arguments that a manifest gives it.
---@class Warp
---@field src Image
---@field dst Image
---@field border string
---@field interpolation string
---@field format string
---@field yuv string
---@field clip_horizon integer
---@field full_range integer
---@field images integer
---@field count integer
---@field channels? integer[]
---@field scale? number[]
---@field bias? number[]
---@field value? number[]
---@field window? integer[]

--- A canonical move. Offsets and ranges are in bytes.
---@class Problem
---@field warp? Warp a warp has this, and no offsets or ranges
---@field signature string
---@field numbers integer[] the signature, as the runtime compares it
---@field src_offset integer
---@field dst_offset integer
---@field fill integer the bits of a constant border
---@field bytes integer how many it writes
---@field src_range [integer, integer]
---@field dst_range [integer, integer]
---@field out_shape? integer[] only from `lower`

--- Overrides of the scheduler's choices: see weft_knobs in runtime/schedule.h.
---@class Knobs
---@field vector? integer
---@field cols? integer
---@field band? integer
---@field ahead? integer
---@field stream? integer
---@field depth? integer
---@field align? integer
---@field order? integer
---@field stage? integer
---@field looped? integer
---@field unroll? integer steps of a tile's inner loop; only the emitter reads it
---@field [string] integer a device's are weft_device_knobs, in runtime/gpu/launch.h

--- Indices of tensors and nodes count from 1.
---@class PreparedStep: Problem
---@field src integer
---@field dst integer
---@field nodes integer[] those that were fused into it

---@class PreparedTensor
---@field home integer the tensor whose memory it lies in
---@field offset integer
---@field range [integer, integer]
---@field dtype string
---@field shape integer[]

---@class PreparedGraph
---@field arena integer bytes
---@field steps PreparedStep[]
---@field tensors PreparedTensor[]

---@class Trial
---@field right boolean
---@field isa string
---@field seconds? number
---@field memcpy_seconds? number

---@class Host
---@field version string
---@field abi integer
---@field stage_pitch integer
---@field dtypes string[]
---@field borders string[]
---@field resources table<string, string> the embedded files, by path
local host = {}

---@param spec table an operator's keys, with `op`, `dtype` and `shape`
---@return Problem?, string?
function host.lower(spec) end

---@param spec Spec
---@return Problem?, string?
function host.lower_warp(spec) end

---@param text string
---@return Problem?, string?
function host.parse_signature(text) end

---@param numbers integer[]
---@return string
function host.print_signature(numbers) end

---@param signature string
---@param isa string
---@param knobs? Knobs
---@return Schedule
function host.schedule(signature, isa, knobs) end

--- The sets that this CPU runs and WEFT_ISA allows, best first.
---@return string[]?, string?
function host.usable_isas() end

---@param tensors table[]
---@param nodes table[] whose `inputs` and `outputs` count tensors from 0
---@param fuse boolean
---@return PreparedGraph?, string?
function host.prepare_graph(tensors, nodes, fuse) end

---@param path string
---@return lightuserdata? table, string?
function host.load_library(path) end

--- Checks a kernel, then times it unless `seconds` is 0.
---@param library lightuserdata or, with an `isa` of "opencl", a device
---@param signature string
---@param fill integer
---@param isa string
---@param seconds number
---@param knobs? string for a device
---@return Trial?, string?
function host.try_kernel(library, signature, fill, isa, seconds, knobs) end

--- This CPU's name in tuning files.
---@return string
function host.cpu_name() end

---@class Launch
---@field program string
---@field parts string[] its files in templates/gpu
---@field macros string
---@field groups integer for a warp, of each output
---@field group integer
---@field align integer that its addresses need

--- Schedules a problem that writes something, for addresses that are multiples of `align`.
---@param signature string
---@param for_cpu boolean
---@param align integer
---@param knobs? string
---@param group? integer the device's limit on work-items
---@return Launch
function host.launch(signature, for_cpu, align, knobs, group) end

---@alias Device {name: string, platform: string, driver: string, kind: string, memory: integer}

---@return Device[]?, string?
function host.devices() end

---@alias OpenDevice {name: string, handle: lightuserdata}

--- The device stays open until the command ends.
---@param number integer
---@return OpenDevice?, string?
function host.open_device(number) end

--- Caps further memory and CPU time. With no arguments, lifts the caps.
---@param bytes? integer
---@param seconds? integer
---@param last_words? string printed if time runs out, which ends the process
function host.limit(bytes, seconds, last_words) end

--- Succeeds if the path already exists.
---@param path string
---@return true?, string?
function host.make_folder(path) end

---@param prefix string
---@return string? path, string?
function host.make_temporary_folder(prefix) end

---@param path string
---@return true?, string?
function host.remove_tree(path) end

---@param path string
---@return string?, string?
function host.real_path(path) end

---@param path string
---@return ("file"|"folder"|"other")?
function host.file_kind(path) end

--- Waits until no other process holds the lock at `path`, and takes it.
---@param path string
---@return fun()? unlock, string?
function host.lock(path) end

--- Of standard error, and nil if that is no terminal.
---@return integer?
function host.terminal_width() end

---@param command string[]
---@param log string the file that takes its output and errors
---@param apart? boolean whether it leads a process group, away from the terminal
---@return integer? pid, string?
function host.spawn(command, log, apart) end

--- Waits a tenth of a second for any child to end. The pid is 0 if none did.
---@return integer? pid, boolean|string succeeded
function host.wait() end

--- Kills a child, and its group if it leads one.
---@param pid integer
function host.stop(pid) end

--- Until `resume`, an interrupt is held back or fails a `wait`, so that the command can tidy up.
---@return fun() resume
function host.defer_interrupts() end

--- Seconds, on a steady clock.
---@return number
function host.now() end

---@return integer
function host.cores() end

return host
