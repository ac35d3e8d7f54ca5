/* The helpers that make a warp's matrices. */
#include "module.h"

static bool read_floats(PyObject *object, npy_intp rows, npy_intp columns, const char *name,
                        float *floats) {
  PyArrayObject *array = (PyArrayObject *)PyArray_FROM_OTF(
      object, NPY_FLOAT32, NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST);
  const bool fits = array && PyArray_NDIM(array) == 2 && PyArray_DIM(array, 0) == rows &&
                    PyArray_DIM(array, 1) == columns;
  if (fits) memcpy(floats, PyArray_DATA(array), (size_t)(rows * columns) * sizeof(float));
  if (array && !fits) PyErr_Format(PyExc_ValueError, "%s must be %zdx%zd", name, rows, columns);
  Py_XDECREF(array);
  return fits;
}

static PyObject *new_matrix(weft_status status, const float *matrix, const weft_error *error) {
  PyObject *array =
      succeeded(status, error) ? PyArray_SimpleNew(2, ((npy_intp[]){3, 3}), NPY_FLOAT32) : NULL;
  if (array) memcpy(PyArray_DATA((PyArrayObject *)array), matrix, 9 * sizeof(float));
  return array;
}

static PyObject *invert(PyObject *Py_UNUSED(module), PyObject *given) {
  float matrix[9];
  weft_error error;
  return read_floats(given, 3, 3, "matrix", matrix)
             ? new_matrix(weft_invert(matrix, matrix, &error), matrix, &error)
             : NULL;
}

static PyObject *matrix_from_points(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *first, *second;
  float from[8], to[8], matrix[9];
  weft_error error;
  const bool ok = PyArg_ParseTuple(args, "OO:matrix_from_points", &first, &second) &&
                  read_floats(first, 4, 2, "dst_points", from) &&
                  read_floats(second, 4, 2, "src_points", to);
  return ok ? new_matrix(weft_matrix_from_points(from, to, matrix, &error), matrix, &error) : NULL;
}

static bool read_size(PyObject *object, weft_image *image) {
  weft_list size;
  if (!read_list(object, "a size", &size)) return false;
  if (size.count != 2) return PyErr_Format(PyExc_ValueError, "a size is (height, width)");
  *image = (weft_image){.height = size.at[0], .width = size.at[1]};
  return true;
}

static PyObject *resize_matrix(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *from, *to;
  weft_image src, dst;
  float matrix[9];
  weft_error error;
  const bool ok = PyArg_ParseTuple(args, "OO:resize_matrix", &from, &to) && read_size(from, &src) &&
                  read_size(to, &dst);
  return ok ? new_matrix(weft_resize_matrix(&src, &dst, matrix, &error), matrix, &error) : NULL;
}

static PyObject *letterbox_matrix(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *from, *to;
  weft_image src, dst;
  int centred = 1;
  float matrix[9];
  weft_rect w = {0};
  weft_error error;
  if (!PyArg_ParseTuple(args, "OO|p:letterbox_matrix", &from, &to, &centred) ||
      !read_size(from, &src) || !read_size(to, &dst))
    return NULL;
  PyObject *array =
      new_matrix(weft_letterbox(&src, &dst, centred, matrix, &w, &error), matrix, &error);
  return Py_BuildValue("N(LLLL)", array, (long long)w.x, (long long)w.y, (long long)w.width,
                       (long long)w.height);
}

PyMethodDef matrix_methods[] = {
    {"invert", invert, METH_O, "invert(matrix, /)\n--\n\nThe inverse of a 3x3 matrix."},
    {"matrix_from_points", matrix_from_points, METH_VARARGS,
     "matrix_from_points(dst_points, src_points, /)\n--\n\nThe matrix that takes four (x, y) of "
     "the output to four of the source."},
    {"resize_matrix", resize_matrix, METH_VARARGS,
     "resize_matrix(src_size, size, /)\n--\n\nThe matrix of a resize. Sizes are (height, width)."},
    {"letterbox_matrix", letterbox_matrix, METH_VARARGS,
     "letterbox_matrix(src_size, size, centred=True, /)\n--\n\nThe matrix and the window (x, y, "
     "width, height) of a letterbox."},
    {NULL, NULL, 0, NULL}};
