/* Python's values as the runtime's. */
#include "module.h"

const char *const border_words[] = {"constant", "edge",        "reflect", "symmetric",
                                    "wrap",     "transparent", NULL};
const char *const layout_words[] = {"nchw", "nhwc", NULL};

static int find_word(const char *const *words, PyObject *text) {
  Py_ssize_t length;
  const char *wanted = PyUnicode_AsUTF8AndSize(text, &length);
  for (int i = 0; wanted && words[i]; i++) {
    if (words[i][0] == wanted[0] && strcmp(words[i], wanted) == 0)
      return strlen(wanted) == (size_t)length ? i : -1;
  }
  return -1;
}

/* CPython's own parser needs a tuple and a dict, which would double the cost of a call. */
bool bind_arguments(const char *const *names, int required, int positional, PyObject *const *args,
                    Py_ssize_t count, PyObject *keywords, PyObject **values) {
  const char *function = *names++;
  if (count > positional) {
    return PyErr_Format(PyExc_TypeError, "%s() takes at most %d positional arguments", function,
                        positional);
  }
  for (Py_ssize_t i = 0; i < count; i++) values[i] = args[i];
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
    PyObject *keyword = PyTuple_GET_ITEM(keywords, i);
    const int place = find_word(names, keyword);
    if (place < 0 || values[place]) {
      return PyErr_Format(PyExc_TypeError, "%s() got %s argument %R", function,
                          place < 0 ? "an unexpected" : "a second value for", keyword);
    }
    values[place] = args[count + i];
  }
  for (int i = 0; names[i]; i++) {
    if (i < required && !values[i])
      return PyErr_Format(PyExc_TypeError, "%s() needs argument '%s'", function, names[i]);
    if (i >= required && values[i] == Py_None) values[i] = NULL;
  }
  return true;
}

bool read_integer(PyObject *object, const char *name, int64_t *value) {
  if (!object) return true;
  if (!PyLong_Check(object) && !PyIndex_Check(object))
    return PyErr_Format(PyExc_TypeError, "%s must be whole, not %R", name, object);
  int overflow;
  *value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow) return PyErr_Format(PyExc_ValueError, "%s overflows 64 bits", name);
  return *value != -1 || !PyErr_Occurred();
}

bool read_ends(PyObject *object, const char *name, const weft_list *steps, int64_t open,
               weft_list *list) {
  if (!object) return true;
  if (!PySequence_Check(object))
    return PyErr_Format(PyExc_TypeError, "%s must be a sequence of integers, not %R", name, object);
  PyObject *items = PySequence_Fast(object, name);
  bool ok = items;
  /* An item's __index__ could change a list, so its size is read afresh and the item is held. */
  for (list->count = 0; ok && list->count < PySequence_Fast_GET_SIZE(items); list->count++) {
    const int k = list->count;
    PyObject *item = Py_NewRef(PySequence_Fast_GET_ITEM(items, k));
    if (PySequence_Fast_GET_SIZE(items) > WEFT_MAX_RANK) {
      ok = PyErr_Format(PyExc_ValueError, "%s has %zd numbers, and the limit is 16", name,
                        PySequence_Fast_GET_SIZE(items));
    } else if (steps && item == Py_None) {
      list->at[k] = k < steps->count && steps->at[k] < 0 ? ~open : open;
    } else {
      ok = read_integer(item, name, &list->at[k]);
    }
    Py_DECREF(item);
  }
  Py_XDECREF(items);
  return ok;
}

bool read_list(PyObject *object, const char *name, weft_list *list) {
  return read_ends(object, name, NULL, 0, list);
}

bool read_word(PyObject *object, const char *name, const char *const *words, int *index) {
  if (!object) return true;
  if (!PyUnicode_Check(object))
    return PyErr_Format(PyExc_TypeError, "%s must be a string, not %R", name, object);
  if ((*index = find_word(words, object)) >= 0) return true;
  char choices[128] = "";
  for (size_t i = 0, used = 0; words[i]; i++)
    used += (size_t)snprintf(choices + used, sizeof choices - used, i ? ", %s" : "%s", words[i]);
  return PyErr_Format(PyExc_ValueError, "%s must be one of %s, not %R", name, choices, object);
}

/* Refusing a device, a type or a tensor with a gradient becomes a TypeError, like any other. */
static PyObject *from_dlpack(PyObject *object) {
  PyObject *numpy = PyImport_ImportModule("numpy"), *kind, *cause, *traceback;
  PyObject *array = numpy ? PyObject_CallMethod(numpy, "from_dlpack", "O", object) : NULL;
  Py_XDECREF(numpy);
  if (array ||
      !(PyErr_ExceptionMatches(PyExc_BufferError) || PyErr_ExceptionMatches(PyExc_RuntimeError)))
    return array;
  PyErr_Fetch(&kind, &cause, &traceback);
  PyErr_Format(PyExc_TypeError, "NumPy cannot view this %s: %S", Py_TYPE(object)->tp_name, cause);
  Py_XDECREF(kind);
  Py_XDECREF(cause);
  Py_XDECREF(traceback);
  return NULL;
}

PyArrayObject *as_array(PyObject *object, bool is_out) {
  PyObject *array = NULL;
  if (PyArray_Check(object)) {
    array = Py_NewRef(object);
  } else if (PyObject_HasAttrString(object, "__dlpack__")) {
    array = from_dlpack(object);
  } else if (is_out) {
    PyErr_Format(PyExc_TypeError, "out must be an array, not %s", Py_TYPE(object)->tp_name);
  } else {
    array = PyArray_FROM_O(object);
  }
  if (array && is_out && PyArray_FailUnlessWriteable((PyArrayObject *)array, "out") < 0)
    Py_CLEAR(array);
  return (PyArrayObject *)array;
}

bool read_dtype(PyArray_Descr *descr, weft_dtype *dtype) {
  static const weft_dtype by_width[][3] = {[1] = {WEFT_U8, WEFT_S8, WEFT_U8},
                                           [2] = {WEFT_U16, WEFT_S16, WEFT_F16},
                                           [4] = {WEFT_U32, WEFT_S32, WEFT_F32},
                                           [8] = {WEFT_U64, WEFT_S64, WEFT_F64}};
  const npy_intp width = PyDataType_ELSIZE(descr);
  if (width < 1 || width > 8 || width & (width - 1) || PyDataType_REFCHK(descr)) {
    return PyErr_Format(PyExc_TypeError, "Weft moves plain types of 1, 2, 4 or 8 bytes, not %S",
                        descr);
  }
  *dtype =
      descr->kind == 'b' ? WEFT_BOOL : by_width[width][descr->kind == 'f' ? 2 : descr->kind == 'i'];
  return true;
}

bool read_tensor(PyArrayObject *array, weft_tensor *tensor) {
  const int rank = PyArray_NDIM(array);
  if (rank > WEFT_MAX_RANK)
    return PyErr_Format(PyExc_ValueError, "an array has %d axes, and the limit is 16", rank);
  tensor->shape.count = rank;
  tensor->strides.count = PyArray_IS_C_CONTIGUOUS(array) ? 0 : rank;
  for (int k = 0; k < rank; k++) {
    tensor->shape.at[k] = PyArray_DIM(array, k);
    tensor->strides.at[k] = PyArray_STRIDE(array, k);
  }
  return read_dtype(PyArray_DESCR(array), &tensor->dtype);
}

PyArrayObject *new_array(PyArray_Descr *descr, const weft_list *shape) {
  npy_intp extents[WEFT_MAX_RANK];
  for (int k = 0; k < shape->count; k++) extents[k] = (npy_intp)shape->at[k];
  Py_INCREF(descr);
  return (PyArrayObject *)PyArray_Empty(shape->count, extents, descr, 0);
}

bool same_dtype(PyArrayObject *array, PyArray_Descr *descr, const char *name) {
  if (PyArray_DESCR(array) == descr || PyArray_EquivTypes(PyArray_DESCR(array), descr)) return true;
  return PyErr_Format(PyExc_TypeError, "%s is %S, but must be %S", name, PyArray_DESCR(array),
                      descr);
}

bool succeeded(weft_status status, const weft_error *error) {
  if (status == WEFT_OK) return true;
  PyObject *type = status == WEFT_NO_MEMORY   ? PyExc_MemoryError
                   : status == WEFT_NO_RECORD ? PyExc_OSError
                   : status >= WEFT_NO_DEVICE ? PyExc_RuntimeError
                                              : PyExc_ValueError;
  return PyErr_Format(type, "%s", error ? error->message : weft_status_text(status));
}
