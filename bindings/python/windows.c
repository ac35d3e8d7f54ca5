/* concat and split. On arrays, each is a kept graph of one operator. */
#include "module.h"

bool run_graph(const runnable *run, placement on, PyObject *arrays, Py_ssize_t input_count,
               void *arena) {
  if (on.cl) return run_device_graph(on.cl, run->device_graph, arrays, input_count);
  void **data = PyMem_New(void *, PyTuple_GET_SIZE(arrays));
  if (!data) return PyErr_NoMemory();
  npy_intp bytes = 0;
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(arrays); i++) {
    PyArrayObject *array = (PyArrayObject *)PyTuple_GET_ITEM(arrays, i);
    data[i] = PyArray_DATA(array);
    bytes += i < input_count ? 0 : PyArray_NBYTES(array);
  }
  PyThreadState *state = bytes >= LARGE_BYTES ? PyEval_SaveThread() : NULL;
  const weft_status status = weft_graph_run_threads(run->graph, (const void *const *)data,
                                                    data + input_count, arena, on.threads);
  if (state) PyEval_RestoreThread(state);
  PyMem_Free((void *)data);
  return succeeded(status, NULL);
}

/* The inputs, then the outputs. An output is NULL until it is allocated. */
typedef struct operands {
  PyObject *arrays;
  int input_count, output_count;
  weft_cl *cl;
} operands;

static PyArrayObject *array_at(const operands *o, int i) {
  return (PyArrayObject *)PyTuple_GET_ITEM(o->arrays, i);
}

static bool build(runnable *run, const weft_op *op, const operands *o, int *ids) {
  weft_graph *graph = run->graph;
  weft_error error;
  for (int i = 0; i < o->input_count + o->output_count; i++) {
    weft_decl decl = {.role = i < o->input_count ? WEFT_ROLE_INPUT : WEFT_ROLE_OUTPUT,
                      .tensor.shape.count = WEFT_INFER};
    if ((array_at(o, i) && !read_tensor(array_at(o, i), &decl.tensor)) ||
        !succeeded(weft_graph_declare(graph, &decl, &ids[i], &error), &error))
      return false;
  }
  const weft_node node = {op->kind == WEFT_CONCAT ? "concat" : "split",
                          *op,
                          o->input_count,
                          o->output_count,
                          ids,
                          ids + o->input_count};
  return succeeded(weft_graph_add(graph, &node, &error), &error) && compile_graph(run, o->cl, NULL);
}

/* A call with too many tensors for a key is planned each time, under the empty key. */
static kept_plan *graph_for(const weft_op *op, const operands *o) {
  plan_key key = {5, {op->kind, op->axis, o->input_count, op->sizes != NULL, (intptr_t)o->cl}};
  bool fits = true;
  for (int i = 0; i < o->input_count + o->output_count; i++) {
    weft_tensor tensor = {.shape.count = WEFT_INFER};
    if (array_at(o, i) && (!same_dtype(array_at(o, i), PyArray_DESCR(array_at(o, 0)), "an array") ||
                           !read_tensor(array_at(o, i), &tensor)))
      return NULL;
    fits &= key.length + 2 * (size_t)WEFT_MAX_RANK + 4 <= sizeof key.at / sizeof *key.at;
    if (!fits) continue;
    key.at[key.length++] = op->sizes && i ? op->sizes[i - 1] : tensor.dtype;
    key_list(&key, &tensor.shape);
    key_list(&key, &tensor.strides);
  }
  kept_plan *kept = fits ? find_plan(&key) : NULL;
  if (kept) return kept;
  key.length = fits ? key.length : 0;
  runnable run = {.graph = weft_graph_create()};
  int *ids = PyMem_New(int, o->input_count + o->output_count);
  const bool built = ((run.graph && ids) || PyErr_NoMemory()) && build(&run, op, o, ids);
  PyMem_Free(ids);
  if (built) return keep_plan(&key, run, &(weft_list){0});
  free_runnable(run);
  return NULL;
}

/* Returns the outputs as a tuple. `inputs` is a tuple, and so is `outs` unless it is NULL. */
static PyObject *apply(const weft_op *op, PyObject *inputs, Py_ssize_t output_count, PyObject *outs,
                       PyObject *sizes, PyObject *threads, PyObject *device) {
  const Py_ssize_t input_count = PyTuple_GET_SIZE(inputs);
  if (input_count < 1 || output_count < 1 || output_count > WEFT_MAX_GRAPH - input_count) {
    return PyErr_Format(PyExc_ValueError, "there must be 1 to %d parts", WEFT_MAX_GRAPH - 1);
  }
  if (is_symbol(PyTuple_GET_ITEM(inputs, 0))) {
    if (outs || threads || device) return refuse_in_graph();
    return PyObject_CallMethod(PyTuple_GET_ITEM(inputs, 0), "_several", "NOnO", pack_op(op, 0),
                               inputs, output_count, sizes);
  }
  if (outs && PyTuple_GET_SIZE(outs) != output_count)
    return PyErr_Format(PyExc_ValueError, "out must hold %zd arrays", output_count);
  placement on;
  if (!read_placement(threads, device, &on)) return NULL;
  const operands o = {PyTuple_New(input_count + output_count), (int)input_count, (int)output_count,
                      on.cl};
  bool ok = o.arrays;
  for (int i = 0; ok && i < input_count + (outs ? output_count : 0); i++) {
    PyTuple_SET_ITEM(o.arrays, i,
                     (PyObject *)as_array(i < input_count ? PyTuple_GET_ITEM(inputs, i)
                                                          : PyTuple_GET_ITEM(outs, i - input_count),
                                          i >= input_count));
    ok = array_at(&o, i);
  }
  kept_plan *kept = ok ? graph_for(op, &o) : NULL;
  ok = kept;
  for (int i = o.input_count; ok && !outs && i < input_count + output_count; i++) {
    PyTuple_SET_ITEM(o.arrays, i,
                     (PyObject *)new_array(PyArray_DESCR(array_at(&o, 0)),
                                           &weft_graph_tensor(kept->run.graph, i)->tensor.shape));
    ok = array_at(&o, i);
  }
  ok = ok && run_graph(&kept->run, on, o.arrays, input_count, NULL);
  PyObject *result = !ok    ? NULL
                     : outs ? Py_NewRef(outs)
                            : PyTuple_GetSlice(o.arrays, input_count, input_count + output_count);
  release_plan(kept);
  Py_XDECREF(o.arrays);
  return result;
}

static PyObject *concat(FAST_CALL) {
  static const char *const names[] = {"concat", "xs", "axis", "out", "threads", "device", NULL};
  PyObject *values[5] = {0};
  weft_op op = {.kind = WEFT_CONCAT};
  if (!bind_arguments(names, 1, 2, args, count, keywords, values) ||
      !read_integer(values[1], "axis", &op.axis))
    return NULL;
  PyObject *inputs = PySequence_Tuple(values[0]);
  PyObject *outs = inputs && values[2] ? PyTuple_Pack(1, values[2]) : NULL;
  PyObject *outputs = inputs && (outs || !values[2])
                          ? apply(&op, inputs, 1, outs, Py_None, values[3], values[4])
                          : NULL;
  PyObject *result = outputs ? PySequence_GetItem(outputs, 0) : NULL;
  Py_XDECREF(inputs);
  Py_XDECREF(outs);
  Py_XDECREF(outputs);
  return result;
}

static PyObject *split(FAST_CALL) {
  static const char *const names[] = {"split", "x",       "sizes",  "axis",
                                      "out",   "threads", "device", NULL};
  PyObject *values[6] = {0};
  weft_op op = {.kind = WEFT_SPLIT};
  if (!bind_arguments(names, 2, 3, args, count, keywords, values) ||
      !read_integer(values[2], "axis", &op.axis))
    return NULL;
  const bool listed = PySequence_Check(values[1]);
  PyObject *sizes = listed ? PySequence_Tuple(values[1]) : Py_NewRef(Py_None);
  int64_t parts = sizes && listed ? PyTuple_GET_SIZE(sizes) : 0,
          *extents = listed ? PyMem_New(int64_t, parts + 1) : NULL;
  bool ok =
      sizes && (listed ? extents || PyErr_NoMemory() : read_integer(values[1], "sizes", &parts));
  for (int64_t i = 0; ok && listed && i < parts; i++)
    ok = read_integer(PyTuple_GET_ITEM(sizes, i), "sizes", &extents[i]);
  op.sizes = extents;
  PyObject *inputs = ok ? PyTuple_Pack(1, values[0]) : NULL;
  PyObject *outs = inputs && values[3] ? PySequence_Tuple(values[3]) : NULL;
  PyObject *result = inputs && (outs || !values[3])
                         ? apply(&op, inputs, (Py_ssize_t)parts, outs, sizes, values[4], values[5])
                         : NULL;
  Py_XDECREF(sizes);
  Py_XDECREF(inputs);
  Py_XDECREF(outs);
  PyMem_Free(extents);
  return result;
}

PyMethodDef window_methods[] = {
    {"concat", FAST_METHOD(concat),
     "concat(xs, axis=0, *, out=None, threads=1, device='cpu')\n--\n\nJoins arrays along an axis."},
    {"split", FAST_METHOD(split),
     "split(x, sizes, axis=0, *, out=None, threads=1, device='cpu')\n--\n\nCopies x into parts of "
     "these extents, or into this many equal ones."},
    {NULL, NULL, 0, NULL}};
