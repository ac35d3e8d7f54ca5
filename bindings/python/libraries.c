/* The libraries from weft.load. The GIL guards them. */
#include "module.h"

#include <dlfcn.h>

enum { MAX_LIBRARIES = 256 };

static const weft_table *tables[MAX_LIBRARIES + 2] = {&weft_stock};
static const weft_search search = {tables, WEFT_ISA_BEST};

const weft_search *current_search(void) {
  return &search;
}

/* Compiling an empty graph checks a table's version, and plans nothing. */
static bool table_is_usable(const weft_table *table) {
  weft_graph *graph = weft_graph_create();
  if (!graph) return PyErr_NoMemory();
  weft_error error;
  const weft_status status = weft_graph_compile(graph, WEFT_SEARCH(table), NULL, &error);
  weft_graph_free(graph);
  return succeeded(status, &error);
}

static bool add_table(const weft_table *table) {
  size_t count = 0;
  for (; tables[count]; count++) {
    if (tables[count] == table) return true;
  }
  if (count > MAX_LIBRARIES)
    return PyErr_Format(PyExc_ValueError, "at most %d libraries can be loaded", MAX_LIBRARIES);
  if (!table_is_usable(table)) return false;
  memmove((void *)(tables + 1), (void *)tables, count * sizeof(weft_table *));
  tables[0] = table;
  forget_plans();
  return true;
}

PyObject *load(PyObject *Py_UNUSED(module), PyObject *path) {
  PyObject *bytes;
  if (!PyUnicode_FSConverter(path, (void *)&bytes)) return NULL;
  char real[PATH_MAX]; /* a bare name would make dlopen search the system's folders */
  const bool exists = realpath(PyBytes_AS_STRING(bytes), real);
  Py_DECREF(bytes);
  if (!exists) return PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, path);
  void *library = dlopen(real, RTLD_NOW | RTLD_LOCAL);
  const weft_table *const *table = library ? dlsym(library, "weft_library") : NULL;
  if (table && add_table(*table)) Py_RETURN_NONE;
  if (!table)
    PyErr_Format(PyExc_ValueError, "this is not a library from `weft build`: %s", dlerror());
  if (library) dlclose(library);
  return NULL;
}
