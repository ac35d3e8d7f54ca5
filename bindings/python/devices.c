/* The keywords `threads` and `device`. Each device opens when first named, and stays open. The GIL
 * guards them. */
#include "module.h"

enum { MOST_DEVICES = 64 };

bool read_device(PyObject *object, weft_cl **cl) {
  static weft_cl *opened[MOST_DEVICES];
  *cl = NULL;
  if (!object) return true;
  if (!PyUnicode_Check(object)) return PyErr_Format(PyExc_TypeError, "device must be a string");
  Py_ssize_t length;
  const char *name = PyUnicode_AsUTF8AndSize(object, &length);
  if (!name) return false;
  if (PyUnicode_CompareWithASCIIString(object, "cpu") == 0) return true;
  const size_t prefix = strlen("opencl:");
  const size_t digits = strncmp(name, "opencl:", prefix) ? 0 : strspn(name + prefix, "0123456789");
  const long number = digits ? strtol(name + prefix, NULL, 10) : 0;
  if (digits ? prefix + digits != (size_t)length || number >= MOST_DEVICES
             : PyUnicode_CompareWithASCIIString(object, "opencl") != 0) {
    return PyErr_Format(PyExc_ValueError,
                        "device %R is not 'cpu', 'opencl' or 'opencl:N', with N below %d", object,
                        MOST_DEVICES);
  }
  weft_error error;
  if (!opened[number] &&
      !succeeded(weft_cl_open(&opened[number], (int)number, NULL, &error), &error))
    return false;
  /* Backward, so that the earliest table has the last word, as it does on the CPU. */
  const weft_table *const *tables = current_search()->tables;
  int count = 0;
  while (tables[count]) count++;
  while (count--) {
    if (!succeeded(weft_cl_use_tuning(opened[number], tables[count], &error), &error)) return false;
  }
  *cl = opened[number];
  return true;
}

bool read_placement(PyObject *threads, PyObject *device, placement *on) {
  int64_t count = 1;
  if (!read_integer(threads, "threads", &count)) return false;
  if (count < 1)
    return PyErr_Format(PyExc_ValueError, "threads must be 1 or more, not %R", threads);
  on->threads = count < INT_MAX ? (int)count : INT_MAX;
  return read_device(device, &on->cl);
}

/* The bytes from an array's lowest address to its highest. */
typedef struct span {
  char *low, *high;
} span;

static span span_at(PyObject *arrays, Py_ssize_t i) {
  PyArrayObject *array = (PyArrayObject *)PyTuple_GET_ITEM(arrays, i);
  span s = {PyArray_DATA(array), PyArray_DATA(array)};
  if (!PyArray_SIZE(array)) return s;
  s.high += PyArray_ITEMSIZE(array);
  for (int k = 0; k < PyArray_NDIM(array); k++) {
    const npy_intp reach = (PyArray_DIM(array, k) - 1) * PyArray_STRIDE(array, k);
    *(reach < 0 ? &s.low : &s.high) += reach;
  }
  return s;
}

static bool outputs_stand_apart(PyObject *arrays, Py_ssize_t input_count) {
  for (Py_ssize_t i = input_count; i < PyTuple_GET_SIZE(arrays); i++) {
    for (Py_ssize_t j = 0; j < i; j++) {
      const span a = span_at(arrays, i), b = span_at(arrays, j);
      if (a.low < a.high && b.low < b.high && a.low < b.high && b.low < a.high) return false;
    }
  }
  return true;
}

/* It keeps the GIL, since a device's graph runs from one thread at a time. */
bool run_device_graph(weft_cl *cl, weft_cl_graph *graph, PyObject *arrays, Py_ssize_t input_count) {
  if (!outputs_stand_apart(arrays, input_count)) return succeeded(WEFT_OVERLAP, NULL);
  const Py_ssize_t count = PyTuple_GET_SIZE(arrays);
  weft_cl_tensor **tensors = PyMem_Calloc((size_t)count + 1, sizeof(void *));
  if (!tensors) return PyErr_NoMemory();
  weft_error error;
  weft_status status = WEFT_OK;
  for (Py_ssize_t i = 0; i < count && status == WEFT_OK; i++) {
    const span s = span_at(arrays, i);
    status = weft_cl_tensor_create(&tensors[i], cl, (size_t)(s.high - s.low), s.low, &error);
  }
  if (status == WEFT_OK) status = weft_cl_graph_run(graph, tensors, tensors + input_count, &error);
  for (Py_ssize_t i = input_count; i < count && status == WEFT_OK; i++)
    status = weft_cl_on_host(tensors[i], WEFT_CL_READ, NULL, &error);
  for (Py_ssize_t i = 0; i < count; i++) weft_cl_tensor_free(tensors[i]);
  PyMem_Free((void *)tensors);
  return succeeded(status, &error);
}
