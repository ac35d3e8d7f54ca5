/* The plans that calls reuse, which the GIL guards, and the kernels that they chose. */
#include "module.h"

enum { SLOT_BITS = 11 };

/* A new plan evicts whichever shares its slot, so memory stays bounded. */
static kept_plan *slots[1 << SLOT_BITS], *latest;
static PyTypeObject *kernel_type;

void key_list(plan_key *key, const weft_list *list) {
  key->at[key->length++] = list->count;
  for (int k = 0; k < list->count; k++) key->at[key->length++] = list->at[k];
}

static kept_plan **slot_of(const plan_key *key) {
  uint64_t hash = 0;
  for (size_t i = 0; i < key->length; i++)
    hash = ((hash << 7 | hash >> 57) ^ (uint64_t)key->at[i]) * 0x9e3779b97f4a7c15U;
  return &slots[hash >> (64 - SLOT_BITS)];
}

void free_runnable(runnable run) {
  weft_plan_free(run.plan);
  weft_cl_plan_free(run.device_plan);
  weft_cl_graph_free(run.device_graph);
  weft_graph_free(run.graph);
}

bool compile_graph(runnable *run, weft_cl *cl, const weft_graph_options *options) {
  weft_error error;
  return succeeded(cl ? weft_cl_graph_compile(&run->device_graph, cl, run->graph, options, &error)
                      : weft_graph_compile(run->graph, current_search(), options, &error),
                   &error);
}

void release_plan(kept_plan *kept) {
  if (!kept || --kept->references) return;
  free_runnable(kept->run);
  PyMem_Free(kept);
}

static kept_plan *hand_out(kept_plan *kept) {
  kept->references += 2;
  release_plan(latest);
  return latest = kept;
}

kept_plan *find_plan(const plan_key *key) {
  kept_plan *kept = *slot_of(key);
  const bool found = kept && kept->key.length == key->length &&
                     memcmp(kept->key.at, key->at, key->length * sizeof *key->at) == 0;
  return found ? hand_out(kept) : NULL;
}

kept_plan *keep_plan(const plan_key *key, runnable run, const weft_list *shape) {
  kept_plan *kept = PyMem_Malloc(sizeof *kept), **slot = slot_of(key);
  if (!kept) {
    free_runnable(run);
    return (kept_plan *)PyErr_NoMemory();
  }
  *kept = (kept_plan){1, run, *shape, *key};
  release_plan(*slot);
  return hand_out(*slot = kept);
}

void forget_plans(void) {
  for (int i = 0; i < 1 << SLOT_BITS; i++) {
    release_plan(slots[i]);
    slots[i] = NULL;
  }
}

PyObject *describe_kernel(runnable run, int index) {
  const weft_plan *plan = run.graph ? weft_graph_plan(run.graph, index) : run.plan;
  const weft_cl_plan *on_device =
      run.device_graph ? weft_cl_graph_plan(run.device_graph, index) : run.device_plan;
  char signature[4096];
  if (on_device) {
    weft_cl_plan_signature(on_device, signature, sizeof signature);
    return PyObject_CallFunction((PyObject *)kernel_type, "((ssss))",
                                 weft_cl_plan_program(on_device), "exact", "opencl", signature);
  }
  if (!plan) Py_RETURN_NONE;
  const weft_choice choice = weft_plan_choice(plan);
  weft_plan_signature(plan, signature, sizeof signature);
  return PyObject_CallFunction((PyObject *)kernel_type, "((ssss))", choice.name,
                               weft_tier_name(choice.tier), weft_isa_name(choice.isa), signature);
}

PyObject *last_kernel(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
  return describe_kernel(latest ? latest->run : (runnable){0}, 0);
}

bool add_kernel_type(PyObject *module) {
  static PyStructSequence_Field fields[] = {
      {"name", NULL}, {"tier", NULL}, {"isa", NULL}, {"signature", NULL}, {NULL, NULL}};
  static PyStructSequence_Desc description = {"weft.Kernel", "The kernel that planning chose.",
                                              fields, 4};
  kernel_type = PyStructSequence_NewType(&description);
  return kernel_type && PyModule_AddType(module, kernel_type) == 0;
}
