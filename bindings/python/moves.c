/* The operators with one input and one output. Each runs on an array, or adds to a graph. */
#include "module.h"

#include <math.h>

#define OPTIONS "out", "threads", "device", NULL
#define OPTIONS_DOC ", *, out=None, threads=1, device='cpu')\n--\n\n"
enum { OUT, THREADS, DEVICE, OPTION_COUNT };

static void key_op(plan_key *key, const weft_op *op, int width) {
  int64_t fill = 0;
  memcpy(&fill, op->stored ? op->stored : &op->value, op->stored ? (size_t)width : sizeof fill);
  key->at[key->length++] =
      op->kind | op->mode << 8 | op->layout << 12 | op->border << 16 | !op->stored << 20;
  key->at[key->length++] = op->kind == WEFT_PAD ? fill : op->block;
  const weft_list *lists[] = {&op->perm,  &op->repeats, &op->before, &op->after,
                              &op->shape, &op->start,   &op->stop,   &op->step};
  for (size_t i = 0; i < sizeof lists / sizeof(weft_list *); i++) {
    if (lists[i]->count) key->at[key->length++] = (int64_t)i, key_list(key, lists[i]);
  }
  key->at[key->length++] = -1;
}

static kept_plan *plan_for(const weft_op *op, PyArrayObject *x, PyArrayObject *out, weft_cl *cl) {
  weft_tensor src, dst, made;
  if (!read_tensor(x, &src) ||
      (out && (!same_dtype(out, PyArray_DESCR(x), "out") || !read_tensor(out, &dst))))
    return NULL;
  plan_key key;
  key.length = 0;
  key_op(&key, op, weft_dtype_width(src.dtype));
  key.at[key.length++] = src.dtype;
  key.at[key.length++] = (intptr_t)cl;
  key_list(&key, &src.shape);
  key_list(&key, &src.strides);
  if (out) key_list(&key, &dst.shape), key_list(&key, &dst.strides);
  kept_plan *kept = find_plan(&key);
  if (kept) return kept;
  runnable run = {0};
  const weft_tensor *to = out ? &dst : NULL;
  weft_error error;
  const bool ok = succeeded(weft_output(op, &src, &made, &error), &error) &&
                  succeeded(cl ? weft_cl_plan_move(&run.device_plan, cl, op, &src, to, &error)
                               : weft_plan_move(&run.plan, op, &src, to, current_search(), &error),
                            &error);
  return ok ? keep_plan(&key, run, &made.shape) : NULL;
}

static bool run(const runnable *r, PyArrayObject *x, PyArrayObject *out, int threads) {
  const void *src = PyArray_DATA(x);
  void *dst = PyArray_DATA(out);
  PyThreadState *state = PyArray_NBYTES(out) >= LARGE_BYTES ? PyEval_SaveThread() : NULL;
  weft_error error;
  const weft_status status = r->plan ? weft_run_threads(r->plan, src, dst, threads)
                                     : weft_cl_run(r->device_plan, src, dst, &error);
  if (state) PyEval_RestoreThread(state);
  return succeeded(status, r->plan ? NULL : &error);
}

/* The runtime checks and rounds the value, by padding nothing. Only the byte order is left. */
static bool store_swapped(PyArray_Descr *descr, weft_op *op, uint64_t *stored) {
  const weft_op one = {WEFT_PAD, .before = WEFT_LIST(1), .after = WEFT_LIST(0), .value = op->value};
  weft_tensor nothing = {.shape = WEFT_LIST(0)};
  weft_plan *plan;
  weft_error error;
  uint8_t native[sizeof *stored];
  if (!read_dtype(descr, &nothing.dtype) ||
      !succeeded(weft_plan_move(&plan, &one, &nothing, NULL, current_search(), &error), &error))
    return false;
  weft_run(plan, NULL, native);
  weft_plan_free(plan);
  for (int i = 0, width = weft_dtype_width(nothing.dtype); i < width; i++)
    ((uint8_t *)stored)[i] = native[width - 1 - i];
  op->stored = stored;
  return true;
}

/* NumPy stores the values that a double or the runtime's types cannot describe. */
static bool read_value(PyObject *value, PyArray_Descr *descr, weft_op *op, uint64_t *stored) {
  const bool known = descr->type_num < NPY_NTYPES_LEGACY && strchr("biuf", descr->kind);
  if (known) op->value = PyFloat_AsDouble(value);
  const bool rounded = descr->kind != 'f' && PyDataType_ELSIZE(descr) == 8 &&
                       fabs(op->value) >= 0x1p53 && PyIndex_Check(value);
  if (known && !rounded) {
    if (op->value != -1 || !PyErr_Occurred())
      return PyDataType_ISNOTSWAPPED(descr) || store_swapped(descr, op, stored);
  } else {
    PyObject *plain = rounded ? PyNumber_Index(value) : Py_NewRef(value);
    const bool packed = plain && PyArray_Pack(descr, stored, plain) == 0;
    Py_XDECREF(plain);
    op->stored = stored;
    if (packed) return true;
  }
  if (!PyErr_ExceptionMatches(PyExc_OverflowError)) return false;
  return PyErr_Format(PyExc_ValueError, "pad: %S cannot hold value %R", descr, value);
}

PyObject *refuse_in_graph(void) {
  return PyErr_Format(PyExc_TypeError, "an operator in a graph takes no out, threads or device");
}

bool is_symbol(PyObject *object) {
  return !PyArray_Check(object) && PyObject_HasAttrString(object, "_several");
}

/* A pad's value, and room for it as an element. */
typedef struct fill {
  PyObject *value;
  uint64_t *stored;
} fill;

static PyObject *add_to_graph(weft_op *op, PyObject *symbol, const fill *with) {
  PyArray_Descr *descr = NULL;
  weft_dtype dtype;
  PyObject *type = PyObject_GetAttrString(symbol, "dtype");
  const bool ok = type && PyArray_DescrConverter(type, &descr) && read_dtype(descr, &dtype) &&
                  (!with || read_value(with->value, descr, op, with->stored));
  Py_XDECREF(type);
  Py_XDECREF(descr);
  return ok ? PyObject_CallMethod(symbol, "_single", "N", pack_op(op, weft_dtype_width(dtype)))
            : NULL;
}

/* `options` are the keywords that every operator takes. */
static PyObject *apply(weft_op *op, PyObject *source, const fill *with, PyObject *const *options) {
  weft_dtype dtype;
  if (is_symbol(source)) {
    return options[OUT] || options[THREADS] || options[DEVICE] ? refuse_in_graph()
                                                               : add_to_graph(op, source, with);
  }
  placement on;
  PyArrayObject *x =
      read_placement(options[THREADS], options[DEVICE], &on) ? as_array(source, false) : NULL;
  PyArrayObject *out = x && options[OUT] ? as_array(options[OUT], true) : NULL;
  const bool ready = x && (out || !options[OUT]) &&
                     (!with || (read_dtype(PyArray_DESCR(x), &dtype) &&
                                read_value(with->value, PyArray_DESCR(x), op, with->stored)));
  kept_plan *kept = ready ? plan_for(op, x, out, on.cl) : NULL;
  if (kept && !out) out = new_array(PyArray_DESCR(x), &kept->shape);
  PyObject *result = kept && out && run(&kept->run, x, out, on.threads)
                         ? Py_NewRef(options[OUT] ? options[OUT] : (PyObject *)out)
                         : NULL;
  release_plan(kept);
  Py_XDECREF(x);
  Py_XDECREF(out);
  return result;
}

/* The operators whose one argument is a list. */
static PyObject *apply_list(weft_op *op, weft_list *list, const char *const *names,
                            PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
  PyObject *values[2 + OPTION_COUNT] = {0};
  const bool ok = bind_arguments(names, 2, 2, args, count, keywords, values) &&
                  read_list(values[1], names[2], list);
  return ok ? apply(op, values[0], NULL, values + 2) : NULL;
}

static PyObject *permute(FAST_CALL) {
  static const char *const names[] = {"permute", "x", "perm", OPTIONS};
  weft_op op = {.kind = WEFT_PERMUTE};
  return apply_list(&op, &op.perm, names, args, count, keywords);
}

static PyObject *tile(FAST_CALL) {
  static const char *const names[] = {"tile", "x", "repeats", OPTIONS};
  weft_op op = {.kind = WEFT_TILE};
  return apply_list(&op, &op.repeats, names, args, count, keywords);
}

static PyObject *reshape(FAST_CALL) {
  static const char *const names[] = {"reshape", "x", "shape", OPTIONS};
  weft_op op = {.kind = WEFT_RESHAPE};
  return apply_list(&op, &op.shape, names, args, count, keywords);
}

static PyObject *expand(FAST_CALL) {
  static const char *const names[] = {"expand", "x", "shape", OPTIONS};
  weft_op op = {.kind = WEFT_EXPAND};
  return apply_list(&op, &op.shape, names, args, count, keywords);
}

static PyObject *apply_blocks(weft_op_kind kind, const char *name, PyObject *const *args,
                              Py_ssize_t count, PyObject *keywords) {
  static const char *const modes[] = {"dcr", "crd", NULL};
  const char *const names[] = {name, "x", "block", "mode", "layout", OPTIONS};
  PyObject *values[4 + OPTION_COUNT] = {0};
  weft_op op = {.kind = kind};
  int mode = WEFT_DCR, layout = WEFT_NCHW;
  if (!bind_arguments(names, 2, 4, args, count, keywords, values) ||
      !read_integer(values[1], "block", &op.block) || !read_word(values[2], "mode", modes, &mode) ||
      !read_word(values[3], "layout", layout_words, &layout)) {
    return NULL;
  }
  op.mode = (weft_block_mode)mode;
  op.layout = (weft_layout)layout;
  return apply(&op, values[0], NULL, values + 4);
}

static PyObject *depth_to_space(FAST_CALL) {
  return apply_blocks(WEFT_DEPTH_TO_SPACE, "depth_to_space", args, count, keywords);
}

static PyObject *space_to_depth(FAST_CALL) {
  return apply_blocks(WEFT_SPACE_TO_DEPTH, "space_to_depth", args, count, keywords);
}

static PyObject *pad(FAST_CALL) {
  static const char *const names[] = {"pad", "x", "before", "after", "mode", "value", OPTIONS};
  PyObject *values[5 + OPTION_COUNT] = {0};
  weft_op op = {.kind = WEFT_PAD};
  int border = WEFT_CONSTANT;
  if (!bind_arguments(names, 3, 5, args, count, keywords, values) ||
      !read_list(values[1], "before", &op.before) || !read_list(values[2], "after", &op.after) ||
      !read_word(values[3], "mode", border_words, &border)) {
    return NULL;
  }
  op.border = (weft_border)border;
  const fill with = {values[4], &(uint64_t){0}};
  return apply(&op, values[0], border == WEFT_CONSTANT && with.value ? &with : NULL, values + 5);
}

static PyObject *slice(FAST_CALL) {
  static const char *const names[] = {"slice", "x", "start", "stop", "step", OPTIONS};
  PyObject *values[4 + OPTION_COUNT] = {0};
  weft_op op = {.kind = WEFT_SLICE};
  const bool ok = bind_arguments(names, 3, 4, args, count, keywords, values) &&
                  read_list(values[3], "step", &op.step) &&
                  read_ends(values[1], "start", &op.step, INT64_MIN, &op.start) &&
                  read_ends(values[2], "stop", &op.step, INT64_MAX, &op.stop);
  return ok ? apply(&op, values[0], NULL, values + 4) : NULL;
}

#define MOVE(name, parameters, summary)                                                            \
  { #name, FAST_METHOD(name), #name "(x, " parameters OPTIONS_DOC summary }

PyMethodDef move_methods[] = {
    MOVE(permute, "perm", "Output axis k is input axis perm[k]."),
    MOVE(depth_to_space, "block, mode='dcr', layout='nchw'",
         "Spreads channels into blocks of pixels."),
    MOVE(space_to_depth, "block, mode='dcr', layout='nchw'",
         "Gathers blocks of pixels into channels."),
    MOVE(tile, "repeats", "Repeats each axis."),
    MOVE(pad, "before, after, mode='constant', value=0",
         "Extends each axis, or crops it by a negative amount."),
    MOVE(reshape, "shape", "Copies into a new shape, in which one extent may be -1."),
    MOVE(expand, "shape", "Broadcasts against a shape, into a dense array."),
    MOVE(slice, "start, stop, step=None", "Copies a slice of each axis. None leaves an end open."),
    {NULL, NULL, 0, NULL}};
