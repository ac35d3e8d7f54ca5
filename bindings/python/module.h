/* The Python extension. Functions that can fail return NULL or false with an exception set. */
#ifndef WEFT_PYTHON_MODULE_H
#define WEFT_PYTHON_MODULE_H

#define PY_SSIZE_T_CLEAN
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL weft_array_api
#ifndef WEFT_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <Python.h>
#include <numpy/arrayobject.h>
#include <weft/opencl.h>

/* Work on fewer bytes than this ends sooner than another thread could take the GIL. */
#define LARGE_BYTES (64 << 10)

#define FAST_CALL                                                                                  \
  PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count, PyObject *keywords
#define FAST_METHOD(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS

/* arguments.c */

/* Sorts a call's arguments into `values`, in the order of `names`, which starts with the
 * function's own. An optional argument that is absent or None is left NULL. */
bool bind_arguments(const char *const *names, int required, int positional, PyObject *const *args,
                    Py_ssize_t count, PyObject *keywords, PyObject **values);

/* Each of these leaves its result alone if `object` is NULL. */
bool read_integer(PyObject *object, const char *name, int64_t *value);
bool read_list(PyObject *object, const char *name, weft_list *list);
/* The same where, given `steps`, None is the end that a forward step takes as `open`. */
bool read_ends(PyObject *object, const char *name, const weft_list *steps, int64_t open,
               weft_list *list);
bool read_word(PyObject *object, const char *name, const char *const *words, int *index);

extern const char *const border_words[], *const layout_words[];

/* A new reference to an array over the object's memory. Only a source may be converted. */
PyArrayObject *as_array(PyObject *object, bool is_out);

/* A type that Weft does not know stands as an unsigned one of its width. */
bool read_dtype(PyArray_Descr *descr, weft_dtype *dtype);
bool read_tensor(PyArrayObject *array, weft_tensor *tensor);
PyArrayObject *new_array(PyArray_Descr *descr, const weft_list *shape);
bool same_dtype(PyArrayObject *array, PyArray_Descr *descr, const char *name);

/* Raises the exception for a status, unless it is WEFT_OK. `error` may be NULL. */
bool succeeded(weft_status status, const weft_error *error);

/* devices.c */

/* Sets `*cl` to NULL for the CPU, which a NULL `object` means too. */
bool read_device(PyObject *object, weft_cl **cl);

/* Where a call runs. */
typedef struct placement {
  weft_cl *cl; /* NULL for the CPU */
  int threads;
} placement;

/* `threads` is 1 if it is NULL. */
bool read_placement(PyObject *threads, PyObject *device, placement *on);

/* As `run_graph`. */
bool run_device_graph(weft_cl *cl, weft_cl_graph *graph, PyObject *arrays, Py_ssize_t input_count);

/* libraries.c */

const weft_search *current_search(void);
PyObject *load(PyObject *module, PyObject *path);

/* plans.c */

typedef struct plan_key {
  size_t length;
  int64_t at[8 * (WEFT_MAX_RANK + 1) + 16];
} plan_key;

/* A plan for the CPU or for a device. Or a graph, with a device's form of it if it runs there. */
typedef struct runnable {
  weft_plan *plan;
  weft_cl_plan *device_plan;
  weft_graph *graph;
  weft_cl_graph *device_graph;
} runnable;

typedef struct kept_plan {
  int references;
  runnable run;
  weft_list shape; /* of a plan's output */
  plan_key key;
} kept_plan;

void key_list(plan_key *key, const weft_list *list);

/* These return a reference that `release_plan` gives back. `keep_plan` takes over `run`. */
kept_plan *find_plan(const plan_key *key);
kept_plan *keep_plan(const plan_key *key, runnable run, const weft_list *shape);
void free_runnable(runnable run);
void release_plan(kept_plan *kept);
void forget_plans(void);

/* Compiles `run->graph`, for `cl` unless that is NULL. */
bool compile_graph(runnable *run, weft_cl *cl, const weft_graph_options *options);

/* A Kernel for a plan, or for step `index` of a graph. None if there is no such step. */
PyObject *describe_kernel(runnable run, int index);
PyObject *last_kernel(PyObject *module, PyObject *unused);
bool add_kernel_type(PyObject *module);

/* moves.c */

extern PyMethodDef move_methods[];

/* Whether an object is a tensor of a graph that is being built. */
bool is_symbol(PyObject *object);

/* Raises the error for an option that only a call on arrays takes. */
PyObject *refuse_in_graph(void);

/* warps.c and matrices.c */

extern PyMethodDef warp_methods[], matrix_methods[];

/* windows.c */

extern PyMethodDef window_methods[];

/* `arrays` is a tuple of the inputs and then the outputs. */
bool run_graph(const runnable *run, placement on, PyObject *arrays, Py_ssize_t input_count,
               void *arena);

/* programs.c */

extern PyTypeObject program_type;

/* An operator as bytes, which Python holds until the graph compiles. */
typedef struct packed_op {
  weft_op op;
  uint64_t stored;
  weft_warp warp;
  weft_warp_args args; /* its scale, bias, value and channels follow the struct */
} packed_op;

PyObject *pack_op(const weft_op *op, int width);
PyObject *pack_warp(const weft_warp *warp, const weft_warp_args *args);

#endif
