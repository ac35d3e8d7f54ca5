/* A compiled graph. weft/graph.py collects the tensors and operators that one is made from. */
#include "module.h"

typedef struct program {
  PyObject_HEAD runnable run;
  weft_cl *cl;                          /* NULL for the CPU */
  PyObject *tensors;                    /* keeps the constants alive */
  Py_ssize_t input_count, output_count; /* the first tensors are the inputs, then the outputs */
  void *arena;                          /* NULL while a run has it */
} program;

PyObject *pack_op(const weft_op *op, int width) {
  packed_op packed = {.op = *op};
  if (op->stored) memcpy(&packed.stored, op->stored, (size_t)width);
  return PyBytes_FromStringAndSize((const char *)&packed, sizeof packed);
}

PyObject *pack_warp(const weft_warp *warp, const weft_warp_args *args) {
  const packed_op packed = {.op.kind = WEFT_WARP, .warp = *warp, .args = *args};
  PyObject *bytes = PyBytes_FromStringAndSize((const char *)&packed, sizeof packed);
  const weft_numbers lists[] = {
      args->scale, args->bias, args->value, {warp->dst.channels, (const void *)args->channels}};
  for (int i = 0; i < 4; i++)
    PyBytes_ConcatAndDel(&bytes, PyBytes_FromStringAndSize((const char *)lists[i].at,
                                                           (Py_ssize_t)(4 * lists[i].count)));
  return bytes;
}

/* Points a packed operator at its own parts. False if `size` is not theirs. */
static bool unpack(packed_op *packed, const char *bytes, Py_ssize_t size) {
  if (size < (Py_ssize_t)sizeof *packed) return false;
  memcpy(packed, bytes, sizeof *packed);
  weft_warp_args *args = &packed->args;
  args->scale.at = (const float *)(const void *)(bytes + sizeof *packed);
  args->bias.at = args->scale.at + args->scale.count;
  args->value.at = args->bias.at + args->bias.count;
  const float *channels = args->value.at + args->value.count;
  if (args->channels) args->channels = (const int32_t *)(const void *)channels;
  if (packed->op.stored) packed->op.stored = &packed->stored;
  packed->op.warp = &packed->warp;
  packed->op.warp_args = args;
  return (const char *)(channels + packed->warp.dst.channels) == bytes + size;
}

/* (role, dtype, shape or None, data or None, scales as f32, zero points as s32, axis) */
static bool declare(program *self, PyObject *item) {
  PyObject *shape, *data;
  PyArray_Descr *descr;
  Py_ssize_t scale_bytes, zero_bytes;
  weft_decl decl = {.tensor.shape.count = WEFT_INFER};
  if (!PyArg_ParseTuple(item, "iO!OOy#y#i", &decl.role, &PyArrayDescr_Type, &descr, &shape, &data,
                        &decl.quant.scales, &scale_bytes, &decl.quant.zero_points, &zero_bytes,
                        &decl.quant.axis) ||
      !read_dtype(descr, &decl.tensor.dtype) ||
      !read_list(shape == Py_None ? NULL : shape, "shape", &decl.tensor.shape) ||
      (PyArray_Check(data) && !read_tensor((PyArrayObject *)data, &decl.tensor))) {
    return false;
  }
  decl.data = PyArray_Check(data) ? PyArray_DATA((PyArrayObject *)data) : NULL;
  decl.quant.count = (scale_bytes < zero_bytes ? scale_bytes : zero_bytes) / 4;
  self->input_count += decl.role == WEFT_ROLE_INPUT;
  self->output_count += decl.role == WEFT_ROLE_OUTPUT;
  weft_error error;
  return succeeded(weft_graph_declare(self->run.graph, &decl, &(int){0}, &error), &error);
}

/* (packed operator, inputs as s32, outputs as s32, sizes as s64) */
static bool add(program *self, PyObject *item) {
  const char *bytes;
  const int64_t *sizes;
  Py_ssize_t size, input_bytes, output_bytes, size_bytes;
  weft_node node = {0};
  packed_op packed;
  if (!PyArg_ParseTuple(item, "y#y#y#y#", &bytes, &size, &node.inputs, &input_bytes, &node.outputs,
                        &output_bytes, &sizes, &size_bytes))
    return false;
  if (!unpack(&packed, bytes, size))
    return PyErr_Format(PyExc_TypeError, "this is not a packed operator");
  node.op = packed.op;
  node.op.sizes = size_bytes == 2 * output_bytes ? sizes : NULL;
  node.input_count = (int)(input_bytes / 4);
  node.output_count = (int)(output_bytes / 4);
  weft_error error;
  return succeeded(weft_graph_add(self->run.graph, &node, &error), &error);
}

static PyObject *program_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
  PyObject *tensors, *nodes, *device = NULL;
  int fuse;
  if (!PyArg_ParseTuple(args, "O!O!p|O", &PyTuple_Type, &tensors, &PyTuple_Type, &nodes, &fuse,
                        &device))
    return NULL;
  program *self = (program *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->tensors = Py_NewRef(tensors);
  self->run.graph = weft_graph_create();
  bool ok = (self->run.graph || PyErr_NoMemory()) && read_device(device, &self->cl);
  for (Py_ssize_t i = 0; ok && i < PyTuple_GET_SIZE(tensors); i++)
    ok = declare(self, PyTuple_GET_ITEM(tensors, i));
  for (Py_ssize_t i = 0; ok && i < PyTuple_GET_SIZE(nodes); i++)
    ok = add(self, PyTuple_GET_ITEM(nodes, i));
  const weft_graph_options options = {.unfused = !fuse, .callers_arena = true};
  if (!ok || !compile_graph(&self->run, self->cl, &options)) Py_CLEAR(self);
  return (PyObject *)self;
}

static void program_free(program *self) {
  free_runnable(self->run);
  free(self->arena);
  Py_XDECREF(self->tensors);
  Py_TYPE(self)->tp_free(self);
}

/* A dense array for tensor `id`, from what the caller gave, or a new one. */
static PyArrayObject *operand(const program *self, Py_ssize_t id, PyObject *given) {
  PyArray_Descr *descr = (PyArray_Descr *)PyTuple_GET_ITEM(PyTuple_GET_ITEM(self->tensors, id), 1);
  const weft_list *shape = &weft_graph_tensor(self->run.graph, (int)id)->tensor.shape;
  if (!given) return new_array(descr, shape);
  const bool is_out = id >= self->input_count;
  PyArrayObject *array = as_array(given, is_out);
  if (!array) return NULL;
  bool fits = PyArray_NDIM(array) == shape->count;
  for (int k = 0; fits && k < shape->count; k++) fits = PyArray_DIM(array, k) == shape->at[k];
  if (!fits || (is_out && !PyArray_IS_C_CONTIGUOUS(array))) {
    PyErr_Format(PyExc_ValueError, "%s %zd %s", is_out ? "out" : "input",
                 is_out ? id - self->input_count : id,
                 fits ? "must be C-contiguous"
                      : "does not have the shape that the graph was compiled for");
  }
  PyArrayObject *dense = !PyErr_Occurred() && same_dtype(array, descr, is_out ? "out" : "an input")
                             ? PyArray_GETCONTIGUOUS(array)
                             : NULL;
  Py_DECREF(array);
  return dense;
}

static bool run_on(program *self, PyObject *arrays, int threads) {
  const size_t size = self->cl ? 0 : weft_graph_arena_size(self->run.graph);
  void *arena = self->arena || !size ? self->arena : aligned_alloc(64, size);
  self->arena = NULL;
  const bool ok =
      (arena || !size || PyErr_NoMemory()) &&
      run_graph(&self->run, (placement){self->cl, threads}, arrays, self->input_count, arena);
  free(self->arena);
  self->arena = arena;
  return ok;
}

static PyObject *program_call(program *self, PyObject *args, PyObject *keywords) {
  PyObject *out = keywords ? PyDict_GetItemString(keywords, "out") : NULL;
  PyObject *threads = keywords ? PyDict_GetItemString(keywords, "threads") : NULL;
  if (PyTuple_GET_SIZE(args) != self->input_count ||
      (keywords && PyDict_GET_SIZE(keywords) > (out != NULL) + (threads != NULL))) {
    return PyErr_Format(PyExc_TypeError,
                        "the graph takes %zd inputs, and the keywords out and threads",
                        self->input_count);
  }
  placement on;
  if (!read_placement(threads == Py_None ? NULL : threads, NULL, &on)) return NULL;
  const bool single = self->output_count == 1;
  if (out == Py_None) out = NULL;
  if (out && !single && (!PyTuple_Check(out) || PyTuple_GET_SIZE(out) != self->output_count)) {
    return PyErr_Format(PyExc_TypeError, "out must be a tuple of %zd arrays", self->output_count);
  }
  const Py_ssize_t total = self->input_count + self->output_count;
  PyObject *arrays = PyTuple_New(total), *result = NULL;
  for (Py_ssize_t i = 0; arrays && i < total; i++) {
    PyObject *given = i < self->input_count ? PyTuple_GET_ITEM(args, i)
                      : out && !single      ? PyTuple_GET_ITEM(out, i - self->input_count)
                                            : out;
    PyTuple_SET_ITEM(arrays, i, (PyObject *)operand(self, i, given));
    if (!PyTuple_GET_ITEM(arrays, i)) Py_CLEAR(arrays);
  }
  if (arrays && run_on(self, arrays, on.threads)) {
    result = out      ? Py_NewRef(out)
             : single ? Py_NewRef(PyTuple_GET_ITEM(arrays, total - 1))
                      : PyTuple_GetSlice(arrays, self->input_count, total);
  }
  Py_XDECREF(arrays);
  return result;
}

static PyObject *get_kernels(program *self, void *Py_UNUSED(closure)) {
  int count = weft_graph_plan_count(self->run.graph);
  while (self->cl && weft_cl_graph_plan(self->run.device_graph, count)) count++;
  PyObject *kernels = PyTuple_New(count);
  for (int i = 0; kernels && i < count; i++) {
    PyTuple_SET_ITEM(kernels, i, describe_kernel(self->run, i));
    if (!PyTuple_GET_ITEM(kernels, i)) Py_CLEAR(kernels);
  }
  return kernels;
}

static PyObject *get_arena_size(program *self, void *Py_UNUSED(closure)) {
  return PyLong_FromSize_t(weft_graph_arena_size(self->run.graph));
}

static PyObject *get_quantisation(program *self, void *Py_UNUSED(closure)) {
  PyObject *all = PyTuple_New(self->output_count);
  for (Py_ssize_t i = 0; all && i < self->output_count; i++) {
    const weft_quant *quant =
        &weft_graph_tensor(self->run.graph, (int)(self->input_count + i))->quant;
    PyObject *channels = PyList_New(quant->count);
    for (int64_t c = 0; channels && c < quant->count; c++) {
      PyList_SET_ITEM(channels, c,
                      Py_BuildValue("di", (double)quant->scales[c], (int)quant->zero_points[c]));
      if (!PyList_GET_ITEM(channels, c)) Py_CLEAR(channels);
    }
    PyTuple_SET_ITEM(all, i, Py_BuildValue("Ni", channels, quant->axis));
    if (!PyTuple_GET_ITEM(all, i)) Py_CLEAR(all);
  }
  return all;
}

static PyGetSetDef properties[] = {
    {"kernels", (getter)get_kernels, NULL, "The kernels that a call runs, in order.", NULL},
    {"arena_size", (getter)get_arena_size, NULL, "Bytes of transients left after fusion.", NULL},
    {"quantisation", (getter)get_quantisation, NULL,
     "For each output, ([(scale, zero point), ...], axis).", NULL},
    {NULL, NULL, NULL, NULL, NULL}};

PyTypeObject program_type = {
    .ob_base = PyVarObject_HEAD_INIT(NULL, 0).tp_name = "weft.Program",
    .tp_doc = "A compiled graph. Call it with its inputs, and optionally out= and threads=.",
    .tp_basicsize = sizeof(program),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = program_new,
    .tp_dealloc = (destructor)program_free,
    .tp_call = (ternaryfunc)program_call,
    .tp_getset = properties};
