/* weft._weft */
#define WEFT_IMPORTS_NUMPY
#include "module.h"

#include <pthread.h>

static PyMethodDef methods[] = {
    {"load", load, METH_O,
     "load(path)\n--\n\nLoads a library from `weft build`. Later calls find its kernels."},
    {"last_kernel", last_kernel, METH_NOARGS,
     "last_kernel()\n--\n\nThe kernel of the latest operator call, or None."},
    {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weft._weft", .m_size = -1,
                                 .m_methods = methods};

PyMODINIT_FUNC PyInit__weft(void) {
  import_array();
  /* A forked child has none of OpenMP's idle threads, but would wait for them. */
  if (pthread_atfork(weft_stop_threads, NULL, NULL) != 0) return PyErr_NoMemory();
  PyObject *module = PyModule_Create(&definition);
  if (module && (PyModule_AddFunctions(module, move_methods) ||
                 PyModule_AddFunctions(module, window_methods) ||
                 PyModule_AddFunctions(module, warp_methods) ||
                 PyModule_AddFunctions(module, matrix_methods) ||
                 PyModule_AddType(module, &program_type) || !add_kernel_type(module) ||
                 PyModule_AddStringConstant(module, "__version__", WEFT_VERSION))) {
    Py_CLEAR(module);
  }
  return module;
}
