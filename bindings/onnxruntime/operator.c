/* The custom operator weft.Chain, and the function by which ONNX Runtime finds it. */
#include "plans.h"

#include <adapter.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>

/* The first version of the C API in which a node can read its session's settings. */
#define NEEDED_API 24
#if ORT_API_VERSION < NEEDED_API
#error "Weft needs the header of ONNX Runtime 1.24 or later"
#endif

#define TRY(call)                                                                                  \
  do {                                                                                             \
    OrtStatus *failure = (call);                                                                   \
    if (failure) return failure;                                                                   \
  } while (0)

static const OrtApi *ort;

typedef struct node {
  char *name;
  chain chain;
  adapter_kernels *kernels;
  OrtAllocator *allocator;
  plans plans;
} node;

/* One run of a node. */
typedef struct job {
  OrtKernelContext *context;
  weft_graph *graph;
  const void *inputs[CHAIN_MAX_ENDS];
  void *outputs[CHAIN_MAX_ENDS];
  void *arena;
  size_t bytes; /* that its kernels write */
  int kernel, parts;
  _Atomic weft_status status;
} job;

static OrtStatus *refusal(const char *message) {
  char text[sizeof(weft_error) + 8];
  snprintf(text, sizeof text, "Weft: %s", message);
  return ort->CreateStatus(ORT_INVALID_ARGUMENT, text);
}

/* Making and freeing a node */

static OrtStatus *get_string(const OrtKernelInfo *info, const char *attribute, char *text,
                             size_t *size) {
  return attribute ? ort->KernelInfoGetAttribute_string(info, attribute, text, size)
                   : ort->KernelInfo_GetNodeName(info, text, size);
}

/* An attribute, or with NULL the node's name. The caller frees it, even on failure. */
static OrtStatus *copy_string(const OrtKernelInfo *info, const char *attribute, char **text) {
  size_t size = 0;
  TRY(get_string(info, attribute, NULL, &size));
  *text = calloc(size + 1, 1);
  if (!*text) return refusal(weft_status_text(WEFT_NO_MEMORY));
  return get_string(info, attribute, *text, &size);
}

static OrtStatus *read_chain(chain *c, const OrtKernelInfo *info) {
  char *text = NULL;
  weft_error error;
  OrtStatus *status = copy_string(info, "chain", &text);
  if (!status && !chain_parse(c, text, &error)) status = refusal(error.message);
  free(text);
  TRY(status);
  size_t inputs, outputs;
  TRY(ort->KernelInfo_GetInputCount(info, &inputs));
  TRY(ort->KernelInfo_GetOutputCount(info, &outputs));
  if (inputs == (size_t)c->input_count && outputs == (size_t)c->output_count) return NULL;
  adapter_refuse(&error, "it has %zu inputs and %zu outputs, but its chain has %d and %d", inputs,
                 outputs, c->input_count, c->output_count);
  return refusal(error.message);
}

static OrtStatus *open_kernels(node *n, const OrtKernelInfo *info) {
  OrtKeyValuePairs *settings;
  TRY(ort->KernelInfo_GetConfigEntries(info, &settings));
  weft_error error;
  n->kernels = adapter_open(ort->GetKeyValue(settings, "weft.libraries"), &error);
  ort->ReleaseKeyValuePairs(settings);
  return n->kernels ? NULL : refusal(error.message);
}

/* ONNX Runtime names the node when a run fails, but not when loading does. */
static OrtStatus *blame(const node *n, OrtStatus *cause) {
  char text[1024];
  snprintf(text, sizeof text, "node %.200s: %s", n->name, ort->GetErrorMessage(cause));
  OrtStatus *status = ort->CreateStatus(ort->GetErrorCode(cause), text);
  ort->ReleaseStatus(cause);
  return status;
}

static OrtStatus *set_up(node *n, const OrtKernelInfo *info) {
  TRY(copy_string(info, NULL, &n->name));
  OrtStatus *status = read_chain(&n->chain, info);
  if (status) return blame(n, status);
  TRY(open_kernels(n, info));
  return ort->KernelInfoGetAllocator(info, OrtMemTypeDefault, &n->allocator);
}

static void destroy(void *kernel) {
  node *n = kernel;
  if (!n) return;
  plans_free(&n->plans);
  adapter_close(n->kernels);
  chain_free(&n->chain);
  if (n->allocator) ort->ReleaseAllocator(n->allocator);
  free(n->name);
  free(n);
}

static OrtStatus *create(const OrtCustomOp *op, const OrtApi *api, const OrtKernelInfo *info,
                         void **kernel) {
  (void)op, (void)api;
  node *n = calloc(1, sizeof *n);
  if (!n) return refusal(weft_status_text(WEFT_NO_MEMORY));
  plans_start(&n->plans);
  OrtStatus *status = set_up(n, info);
  *kernel = status ? NULL : n;
  if (status) destroy(n);
  return status;
}

/* Running a node */

static const ONNXTensorElementDataType onnx_types[] = {
    [WEFT_F32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
    [WEFT_F16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
    [WEFT_S8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
    [WEFT_U8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    [WEFT_BF16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16,
    [WEFT_F64] = ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE,
    [WEFT_S16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,
    [WEFT_U16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,
    [WEFT_S32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
    [WEFT_U32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32,
    [WEFT_S64] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    [WEFT_U64] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64,
    [WEFT_BOOL] = ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL,
};

static OrtStatus *layout_of(const OrtValue *value, weft_dtype *dtype, weft_list *shape) {
  if (!value) return refusal("an input or an output is left out");
  ONNXTensorElementDataType type;
  const int64_t *sizes;
  size_t rank, found = 0;
  TRY(ort->GetTensorElementTypeAndShapeDataReference(value, &type, &sizes, &rank));
  if (rank > WEFT_MAX_RANK) return refusal("a tensor has over 16 axes");
  while (onnx_types[found] != type) {
    if (++found == sizeof onnx_types / sizeof *onnx_types)
      return refusal("a tensor's type is not one that it moves");
  }
  *dtype = (weft_dtype)found, shape->count = (int)rank;
  for (size_t k = 0; k < rank; k++) shape->at[k] = sizes[k];
  return NULL;
}

/* Sets the job's inputs, and finds or compiles its graph. */
static OrtStatus *plan(node *n, job *j) {
  weft_list shapes[CHAIN_MAX_ENDS];
  chain_problem problem = {.shapes = shapes};
  for (int i = 0; i < n->chain.input_count; i++) {
    const OrtValue *value;
    weft_dtype dtype = WEFT_F32;
    TRY(ort->KernelContext_GetInput(j->context, (size_t)i, &value));
    TRY(layout_of(value, &dtype, &shapes[i]));
    if (i && dtype != problem.dtype) return refusal("its inputs differ in type");
    problem.dtype = dtype;
    TRY(ort->GetTensorData(value, &j->inputs[i]));
  }
  weft_error error;
  j->graph = plans_take(&n->plans, &n->chain, problem);
  if (!j->graph) j->graph = chain_compile(&n->chain, problem, adapter_search(n->kernels), &error);
  return j->graph ? NULL : refusal(error.message);
}

static OrtStatus *allocate(const node *n, job *j) {
  for (int i = 0; i < n->chain.output_count; i++) {
    const weft_tensor *made = &weft_graph_tensor(j->graph, n->chain.outputs[i])->tensor;
    OrtValue *value;
    weft_tensor given = {0};
    TRY(ort->KernelContext_GetOutput(j->context, (size_t)i, made->shape.at,
                                     (size_t)made->shape.count, &value));
    /* The model says what type to allocate, and it may be a narrower one. */
    TRY(layout_of(value, &given.dtype, &given.shape));
    if (given.dtype != made->dtype) return refusal("an output differs in type from its inputs");
    TRY(ort->GetTensorMutableData(value, &j->outputs[i]));
    size_t written;
    TRY(ort->GetTensorSizeInBytes(value, &written));
    j->bytes += written;
  }
  const size_t bytes = weft_graph_arena_size(j->graph);
  j->bytes += bytes;
  return bytes ? ort->AllocatorAlloc(n->allocator, bytes, &j->arena) : NULL;
}

static OrtStatus *log_kernels(const node *n, const job *j) {
  const OrtLogger *logger;
  OrtLoggingLevel level;
  TRY(ort->KernelContext_GetLogger(j->context, &logger));
  TRY(ort->Logger_GetLoggingSeverityLevel(logger, &level));
  for (int i = 0; level == ORT_LOGGING_LEVEL_VERBOSE && i < weft_graph_plan_count(j->graph); i++) {
    const adapter_line line = adapter_ran(n->name, weft_graph_plan(j->graph, i));
    TRY(ort->Logger_LogMessage(logger, level, line.text, "weft", __LINE__, "Chain"));
  }
  return NULL;
}

static void run_part(void *argument, size_t part) {
  job *j = argument;
  const weft_status status = weft_graph_run_part(j->graph, j->inputs, j->outputs, j->arena,
                                                 j->kernel, (int)part, j->parts);
  if (status != WEFT_OK) j->status = status;
}

static OrtStatus *run(const node *n, job *j) {
  TRY(allocate(n, j));
  const int kernels = weft_graph_plan_count(j->graph);
  j->parts = kernels ? adapter_parts(j->bytes / (size_t)kernels) : 1;
  if (j->parts == 1) j->status = weft_graph_run(j->graph, j->inputs, j->outputs, j->arena);
  for (; j->parts > 1 && j->kernel < kernels; j->kernel++)
    TRY(ort->KernelContext_ParallelFor(j->context, run_part, (size_t)j->parts, 0, j));
  return j->status == WEFT_OK ? log_kernels(n, j) : refusal(weft_status_text(j->status));
}

static OrtStatus *compute(void *kernel, OrtKernelContext *context) {
  node *n = kernel;
  job j = {.context = context};
  TRY(plan(n, &j));
  OrtStatus *status = run(n, &j);
  if (j.arena) n->allocator->Free(n->allocator, j.arena);
  plans_put(&n->plans, j.graph);
  return status;
}

/* The operator's schema: on each side, one or more tensors of any one type */

static const char *name(const OrtCustomOp *op) {
  (void)op;
  return "Chain";
}

static const char *provider(const OrtCustomOp *op) {
  (void)op;
  return "CPUExecutionProvider";
}

static size_t one_list(const OrtCustomOp *op) {
  (void)op;
  return 1;
}

static int one(const OrtCustomOp *op) {
  (void)op;
  return 1;
}

static ONNXTensorElementDataType any_type(const OrtCustomOp *op, size_t index) {
  (void)op, (void)index;
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
}

static OrtCustomOpInputOutputCharacteristic variadic(const OrtCustomOp *op, size_t index) {
  (void)op, (void)index;
  return INPUT_OUTPUT_VARIADIC;
}

static OrtMemType on_cpu(const OrtCustomOp *op, size_t index) {
  (void)op, (void)index;
  return OrtMemTypeDefault;
}

static const OrtCustomOp chain_operator = {
    .version = NEEDED_API,
    .GetName = name,
    .GetExecutionProviderType = provider,
    .GetInputTypeCount = one_list,
    .GetOutputTypeCount = one_list,
    .GetInputType = any_type,
    .GetOutputType = any_type,
    .GetInputCharacteristic = variadic,
    .GetOutputCharacteristic = variadic,
    .GetVariadicInputMinArity = one,
    .GetVariadicOutputMinArity = one,
    .GetVariadicInputHomogeneity = one,
    .GetVariadicOutputHomogeneity = one,
    .GetInputMemoryType = on_cpu,
    .CreateKernelV2 = create,
    .KernelComputeV2 = compute,
    .KernelDestroy = destroy,
};

static OrtStatus *make_domain(const OrtApi *api, OrtCustomOpDomain **domain) {
  OrtCustomOpDomain *made;
  TRY(api->CreateCustomOpDomain("weft", &made));
  OrtStatus *status = api->CustomOpDomain_Add(made, &chain_operator);
  if (status) api->ReleaseCustomOpDomain(made);
  if (!status) ort = api, *domain = made;
  return status;
}

WEFT_API OrtStatus *RegisterCustomOps(OrtSessionOptions *options, const OrtApiBase *base) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static OrtCustomOpDomain *domain;
  const OrtApi *api = base->GetApi(NEEDED_API);
  if (!api) {
    weft_error error;
    adapter_refuse(&error, "Weft needs ONNX Runtime 1.%d or later, not %s", NEEDED_API,
                   base->GetVersionString());
    return base->GetApi(1)->CreateStatus(ORT_FAIL, error.message);
  }
  pthread_mutex_lock(&lock);
  OrtStatus *status = domain ? NULL : make_domain(api, &domain);
  pthread_mutex_unlock(&lock);
  return status ? status : api->AddCustomOpDomain(options, domain);
}
