/* weft.warp. It runs on arrays, or adds to a graph. */
#include "module.h"

#include <math.h>

enum {
  X,
  MATRICES,
  SIZE,
  LAYOUT,
  BORDER,
  VALUE,
  INTERPOLATION,
  INDEX,
  OUT_DTYPE,
  OUT_LAYOUT,
  CHANNELS,
  SCALE,
  BIAS,
  CLIP_HORIZON,
  FORMAT,
  YUV,
  FULL_RANGE,
  WINDOW,
  OUT,
  THREADS,
  DEVICE,
  ARGUMENT_COUNT
};

static const char *const names[] = {
    "warp",          "x",      "dst_to_src", "size",       "layout",   "border", "value",
    "interpolation", "index",  "out_dtype",  "out_layout", "channels", "scale",  "bias",
    "clip_horizon",  "format", "yuv",        "full_range", "window",   "out",    "threads",
    "device",        NULL};

typedef struct call {
  PyObject *values[ARGUMENT_COUNT];
  PyObject *owned[ARGUMENT_COUNT + 1]; /* what was made from each argument, then the chroma */
  weft_warp warp;
  weft_warp_args args;
  int64_t strides[3][4];
  float few[3][4];  /* short lists of numbers, which are not worth an array */
  bool batched;     /* whether the output has a batch axis */
  int channel_axes; /* and 1 or 0 for channels */
} call;

static PyArrayObject *convert(call *c, int argument, int type, int least_rank, int most_rank) {
  PyObject *given = c->values[argument];
  const int flags = NPY_ARRAY_CARRAY_RO | (type == NPY_FLOAT32 ? NPY_ARRAY_FORCECAST : 0);
  PyArrayObject *array =
      (PyArrayObject *)(c->owned[argument] = PyArray_FROM_OTF(given, type, flags));
  if (!array || (PyArray_NDIM(array) >= least_rank && PyArray_NDIM(array) <= most_rank))
    return array;
  return (PyArrayObject *)PyErr_Format(PyExc_ValueError, "%s cannot have %d axes",
                                       names[argument + 1], PyArray_NDIM(array));
}

static bool read_numbers(call *c, int argument, float *few, weft_numbers *numbers) {
  PyObject *given = c->values[argument];
  if (!given) return true;
  const bool listed = PyList_CheckExact(given) || PyTuple_CheckExact(given);
  const Py_ssize_t count = listed ? PySequence_Fast_GET_SIZE(given) : 1;
  bool plain = count >= 1 && count <= 4;
  for (Py_ssize_t i = 0; plain && i < count; i++) {
    PyObject *item = listed ? PySequence_Fast_GET_ITEM(given, i) : given;
    plain = PyFloat_CheckExact(item) || PyLong_CheckExact(item);
    const double number = plain ? PyFloat_AsDouble(item) : 0;
    few[i] = (float)number;
    if (PyErr_Occurred() || (isinf(few[i]) && !isinf(number)))
      return PyErr_Format(PyExc_ValueError, "%s overflows float32", names[argument + 1]);
  }
  PyArrayObject *array = plain ? NULL : convert(c, argument, NPY_FLOAT32, 0, 1);
  if (array && !PyArray_SIZE(array))
    return PyErr_Format(PyExc_ValueError, "%s is empty", names[argument + 1]);
  *numbers =
      array ? (weft_numbers){PyArray_SIZE(array), PyArray_DATA(array)} : (weft_numbers){count, few};
  return !PyErr_Occurred();
}

/* Whole numbers as 32 bits. Any that would not fit stay out of every range. */
static bool read_indices(call *c, int argument, const int32_t **indices, int64_t *count) {
  if (!c->values[argument]) return true;
  PyObject *items = PySequence_Tuple(c->values[argument]);
  *count = items ? PyTuple_GET_SIZE(items) : 0;
  c->owned[argument] = items ? PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(4 * *count)) : NULL;
  bool ok = c->owned[argument];
  for (int64_t i = 0, value = 0; ok && i < *count; i++) {
    ok = read_integer(PyTuple_GET_ITEM(items, i), names[argument + 1], &value);
    const int32_t narrow = value > INT32_MAX   ? INT32_MAX
                           : value < INT32_MIN ? INT32_MIN
                                               : (int32_t)value;
    memcpy(PyBytes_AS_STRING(c->owned[argument]) + 4 * i, &narrow, 4);
  }
  if (ok) *indices = (const int32_t *)(const void *)PyBytes_AS_STRING(c->owned[argument]);
  Py_XDECREF(items);
  return ok;
}

static bool read_image_dtype(PyArray_Descr *descr, const char *name, weft_dtype *dtype) {
  static const int types[] = {NPY_FLOAT32, NPY_FLOAT16, NPY_INT8, NPY_UINT8};
  for (*dtype = WEFT_F32; *dtype <= WEFT_U8; ++*dtype) {
    if (descr->type_num == types[*dtype] && PyDataType_ISNOTSWAPPED(descr)) return true;
  }
  return PyErr_Format(PyExc_TypeError, "warp: %s must be float32, float16, int8 or uint8, not %S",
                      name, descr);
}

/* Sets the output's type from out_dtype, which may be a manifest's name for it, or else `fallback`.
 */
static bool read_out_dtype(call *c, PyArray_Descr *fallback) {
  static const char *const aliases[][2] = {
      {"f32", "float32"}, {"f16", "float16"}, {"s8", "int8"}, {"u8", "uint8"}};
  PyObject *given = c->values[OUT_DTYPE] ? c->values[OUT_DTYPE] : (PyObject *)fallback,
           *alias = NULL;
  for (int i = 0; i < 4 && PyUnicode_Check(given); i++) {
    if (PyUnicode_CompareWithASCIIString(given, aliases[i][0]) != 0) continue;
    alias = PyUnicode_FromString(aliases[i][1]);
    if (!alias) return false;
  }
  PyArray_Descr *descr = NULL;
  const bool ok = PyArray_DescrConverter(alias ? alias : given, &descr) &&
                  read_image_dtype(descr, "out_dtype", &c->warp.dst.dtype);
  c->owned[OUT_DTYPE] = (PyObject *)descr;
  Py_XDECREF(alias);
  return ok;
}

static bool read_flag(PyObject *object, bool *flag) {
  const int truth = object ? PyObject_IsTrue(object) : 0;
  *flag = truth > 0;
  return truth >= 0;
}

/* Everything that does not depend on the images. */
static bool read_options(call *c) {
  static const char *const interpolations[] = {"linear", "nearest", "cubic", NULL};
  static const char *const formats[] = {"nv12", "nv21", NULL}, *const standards[] = {"bt601",
                                                                                     "bt709", NULL};
  PyObject *const *v = c->values;
  weft_list size, window = {4, {0}};
  int layout = WEFT_NHWC, out_layout = -1, border = 0, interpolation = 0, format = -1, yuv = 0;
  if (!read_list(v[SIZE], "size", &size) || !read_list(v[WINDOW], "window", &window) ||
      !read_word(v[LAYOUT], "layout", layout_words, &layout) ||
      !read_word(v[OUT_LAYOUT], "out_layout", layout_words, &out_layout) ||
      !read_word(v[BORDER], "border", border_words, &border) ||
      !read_word(v[INTERPOLATION], "interpolation", interpolations, &interpolation) ||
      !read_word(v[FORMAT], "format", formats, &format) ||
      !read_word(v[YUV], "yuv", standards, &yuv)) {
    return false;
  }
  if (size.count != 2 || window.count != 4)
    return PyErr_Format(PyExc_ValueError, size.count != 2 ? "size is (height, width)"
                                                          : "window is (x, y, width, height)");
  if (v[WINDOW] && window.at[2] == 0) return PyErr_Format(PyExc_ValueError, "window is empty");
  c->warp = (weft_warp){
      {.layout = (weft_layout)layout},
      {.layout = (weft_layout)(out_layout < 0 ? layout : out_layout), size.at[0], size.at[1]},
      (weft_border)border,
      (weft_interpolation)interpolation,
      .format = (weft_format)(format + 1),
      (weft_yuv)yuv};
  c->args.window = (weft_rect){window.at[0], window.at[1], window.at[2], window.at[3]};
  return read_flag(v[CLIP_HORIZON], &c->warp.clip_horizon) &&
         read_flag(v[FULL_RANGE], &c->warp.full_range) &&
         read_numbers(c, VALUE, c->few[0], &c->args.value) &&
         read_numbers(c, SCALE, c->few[1], &c->args.scale) &&
         read_numbers(c, BIAS, c->few[2], &c->args.bias) &&
         read_indices(c, CHANNELS, &c->args.channels, &c->warp.dst.channels);
}

/* Gives an array all four axes, where it may lack the batch or the channels. */
static bool four_axes(PyArrayObject *array, weft_layout layout, bool batched, int channel_axes,
                      int64_t *shape, int64_t *strides, const char *name) {
  if (PyArray_NDIM(array) != batched + 2 + channel_axes) {
    return PyErr_Format(PyExc_ValueError, "warp: %s has %d axes, not %d", name, PyArray_NDIM(array),
                        batched + 2 + channel_axes);
  }
  for (int k = 0, given = 0; k < 4; k++) {
    const bool present = k == 0 ? batched : k != (layout == WEFT_NCHW ? 1 : 3) || channel_axes;
    shape[k] = present ? PyArray_DIM(array, given) : 1;
    strides[k] = present ? PyArray_STRIDE(array, given++) : 0;
  }
  return true;
}

static bool read_chroma(call *c, PyObject *given) {
  PyArrayObject *chroma =
      (PyArrayObject *)(c->owned[ARGUMENT_COUNT] = (PyObject *)as_array(given, false));
  int64_t shape[4];
  if (!chroma || !four_axes(chroma, WEFT_NHWC, PyArray_NDIM(chroma) != 3, 1, shape, c->strides[2],
                            "the chroma"))
    return false;
  const int64_t wanted[] = {c->args.images, (c->warp.src.height + 1) / 2,
                            (c->warp.src.width + 1) / 2, 2};
  if (PyArray_TYPE(chroma) != NPY_UINT8 || memcmp(shape, wanted, sizeof shape) != 0) {
    return PyErr_Format(PyExc_ValueError,
                        "warp: the chroma must be uint8, with %zd by %zd pairs for each image",
                        (Py_ssize_t)wanted[1], (Py_ssize_t)wanted[2]);
  }
  c->args.chroma = PyArray_DATA(chroma);
  c->args.chroma_pitch.all = c->strides[2];
  return true;
}

static bool read_source(call *c, PyObject *given, PyObject *chroma) {
  weft_image *src = &c->warp.src;
  PyArrayObject *x = (PyArrayObject *)(c->owned[X] = (PyObject *)as_array(given, false));
  if (!x || !read_image_dtype(PyArray_DESCR(x), "x", &src->dtype)) return false;
  const int rank = PyArray_NDIM(x);
  const bool planar = src->layout == WEFT_NCHW;
  c->batched = rank > 3 || (chroma && rank == 3);
  c->channel_axes = rank < 2 || rank > 2 + c->batched;
  int64_t shape[4] = {0};
  if (!four_axes(x, src->layout, c->batched || rank < 2, c->channel_axes, shape, c->strides[0],
                 "x"))
    return false;
  if (shape[0] == 0) return PyErr_Format(PyExc_ValueError, "warp: the source image is empty");
  src->height = shape[1 + planar], src->width = shape[2 + planar],
  src->channels = shape[planar ? 1 : 3];
  c->args.src = PyArray_DATA(x);
  c->args.images = shape[0];
  c->args.src_pitch.all = c->strides[0];
  if (!c->args.channels) c->warp.dst.channels = chroma ? 3 : src->channels;
  c->channel_axes |= c->warp.dst.channels != 1;
  return !chroma || read_chroma(c, chroma);
}

static bool read_matrices(call *c) {
  PyArrayObject *matrices = convert(c, MATRICES, NPY_FLOAT32, 1, 3);
  if (!matrices) return false;
  const int rank = PyArray_NDIM(matrices), flat = PyArray_DIM(matrices, rank - 1) == 9,
            own = 2 - flat;
  if (rank < own || rank > own + 1 ||
      (!flat && (PyArray_DIM(matrices, rank - 1) != 3 || PyArray_DIM(matrices, rank - 2) != 3))) {
    return PyErr_Format(
        PyExc_ValueError,
        "warp: dst_to_src must be 3x3 or Mx3x3; an affine 2x3 needs the row [0, 0, 1]");
  }
  c->args.matrices = PyArray_DATA(matrices);
  int64_t indices = c->args.count = PyArray_SIZE(matrices) / 9;
  c->batched |= rank > own;
  if (!read_indices(c, INDEX, &c->args.index, &indices)) return false;
  return indices == c->args.count ||
         PyErr_Format(PyExc_ValueError, "warp: index has %zd numbers for %zd matrices",
                      (Py_ssize_t)indices, (Py_ssize_t)c->args.count);
}

static bool read_output(call *c) {
  const weft_image *dst = &c->warp.dst;
  const bool planar = dst->layout == WEFT_NCHW;
  int64_t wanted[4] = {c->args.count}, shape[4];
  wanted[planar ? 1 : 3] = dst->channels, wanted[1 + planar] = dst->height,
                      wanted[2 + planar] = dst->width;
  if (!c->owned[OUT]) {
    if (c->warp.border == WEFT_TRANSPARENT)
      return PyErr_Format(PyExc_ValueError, "warp: a transparent border needs out");
    weft_list kept = {0};
    for (int k = !c->batched; k < 4; k++) {
      if (c->channel_axes || k != (planar ? 1 : 3)) kept.at[kept.count++] = wanted[k];
    }
    c->owned[OUT] = (PyObject *)new_array((PyArray_Descr *)c->owned[OUT_DTYPE], &kept);
  }
  PyArrayObject *out = (PyArrayObject *)c->owned[OUT];
  const bool full = out && PyArray_NDIM(out) == 4;
  if (!out || !same_dtype(out, (PyArray_Descr *)c->owned[OUT_DTYPE], "out") ||
      !four_axes(out, dst->layout, full || c->batched, full || c->channel_axes, shape,
                 c->strides[1], "out")) {
    return false;
  }
  c->args.dst = PyArray_DATA(out);
  c->args.dst_pitch.all = c->strides[1];
  return memcmp(shape, wanted, sizeof shape) == 0 ||
         PyErr_Format(PyExc_ValueError, "warp: out must have shape (%zd, %zd, %zd, %zd)",
                      (Py_ssize_t)wanted[0], (Py_ssize_t)wanted[1], (Py_ssize_t)wanted[2],
                      (Py_ssize_t)wanted[3]);
}

static kept_plan *plan_for(const weft_warp *warp, weft_cl *cl) {
  const weft_image *src = &warp->src, *dst = &warp->dst;
  const int64_t numbers[] = {WEFT_WARP,           src->dtype,         src->layout,   src->height,
                             src->width,          src->channels,      dst->dtype,    dst->layout,
                             dst->height,         dst->width,         dst->channels, warp->border,
                             warp->interpolation, warp->clip_horizon, warp->format,  warp->yuv,
                             warp->full_range,    (intptr_t)cl};
  plan_key key;
  key.length = sizeof numbers / sizeof *numbers;
  memcpy(key.at, numbers, sizeof numbers);
  kept_plan *kept = find_plan(&key);
  runnable made = {0};
  weft_error error;
  if (kept || !succeeded(cl ? weft_cl_plan_warp(&made.device_plan, cl, warp, &error)
                            : weft_plan_warp(&made.plan, warp, current_search(), &error),
                         &error))
    return kept;
  return keep_plan(&key, made, &(weft_list){0});
}

static PyObject *run(call *c, PyObject *x, PyObject *chroma) {
  placement on;
  if (!read_placement(c->values[THREADS], c->values[DEVICE], &on) || !read_source(c, x, chroma) ||
      !read_matrices(c))
    return NULL;
  if (c->values[OUT] && !(c->owned[OUT] = (PyObject *)as_array(c->values[OUT], true))) return NULL;
  kept_plan *kept =
      read_out_dtype(c, PyArray_DESCR((PyArrayObject *)c->owned[c->values[OUT] ? OUT : X]))
          ? plan_for(&c->warp, on.cl)
          : NULL;
  bool ok = kept && read_output(c);
  if (ok && c->args.count) {
    weft_error error;
    PyThreadState *state = PyArray_SIZE((PyArrayObject *)c->owned[OUT]) >= LARGE_BYTES / 8
                               ? PyEval_SaveThread()
                               : NULL;
    const weft_status status =
        on.cl ? weft_cl_run_warp(kept->run.device_plan, &c->args, &error)
              : weft_run_warp_threads(kept->run.plan, &c->args, on.threads, &error);
    if (state) PyEval_RestoreThread(state);
    ok = succeeded(status, &error);
  }
  release_plan(kept);
  return ok ? Py_NewRef(c->values[OUT] ? c->values[OUT] : c->owned[OUT]) : NULL;
}

static PyObject *add_to_graph(call *c, PyObject *x, PyObject *chroma) {
  if (c->values[OUT] || c->values[THREADS] || c->values[DEVICE]) return refuse_in_graph();
  c->owned[X] = PyObject_GetAttrString(x, "dtype");
  if (!c->owned[X] || !read_out_dtype(c, (PyArray_Descr *)c->owned[X])) return NULL;
  return PyObject_CallMethod(x, "_warp", "NOOOO", pack_warp(&c->warp, &c->args),
                             c->owned[OUT_DTYPE], c->values[MATRICES], chroma ? chroma : Py_None,
                             c->values[INDEX] ? c->values[INDEX] : Py_None);
}

static PyObject *warp(FAST_CALL) {
  call c = {0};
  PyObject *result = NULL;
  if (bind_arguments(names, 3, WINDOW, args, count, keywords, c.values) && read_options(&c)) {
    PyObject *x = c.values[X], *chroma = NULL;
    const bool pair = (PyTuple_Check(x) || PyList_Check(x)) && PySequence_Fast_GET_SIZE(x) == 2;
    if (c.warp.format != WEFT_PLAIN && pair)
      chroma = PySequence_Fast_GET_ITEM(x, 1), x = PySequence_Fast_GET_ITEM(x, 0);
    if (c.warp.format != WEFT_PLAIN && !pair)
      PyErr_Format(PyExc_TypeError, "warp: with a format, x is (luma, chroma)");
    else
      result = is_symbol(x) ? add_to_graph(&c, x, chroma) : run(&c, x, chroma);
  }
  for (int i = 0; i <= ARGUMENT_COUNT; i++) Py_XDECREF(c.owned[i]);
  return result;
}

PyMethodDef warp_methods[] = {
    {"warp", FAST_METHOD(warp),
     "warp(x, dst_to_src, size, layout='nhwc', border='constant', value=0, interpolation='linear', "
     "index=None, out_dtype=None, "
     "out_layout=None, channels=None, scale=1, bias=0, clip_horizon=False, format=None, "
     "yuv='bt601', full_range=False, *, window=None, out=None, threads=1, device='cpu')"
     "\n--\n\nSamples x through 3x3 matrices that map the output to the source."},
    {NULL, NULL, 0, NULL}};
