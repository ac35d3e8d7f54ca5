/* Bytes with a copy on each side, copied only when the stale one is read. */
#include "tensor.h"

weft_status weft_cl_tensor_create(weft_cl_tensor **out, weft_cl *cl, size_t size, void *host,
                                  weft_error *error) {
  if (!out) return WEFT_REFUSE(error, "tensor is NULL");
  *out = NULL;
  if (!cl) return WEFT_REFUSE(error, "cl is NULL");
  cl_mem buffer;
  WEFT_TRY(weft_cl_allocate(cl, size, NULL, &buffer, error));
  *out = malloc(sizeof **out);
  if (!*out) {
    weft_cl_release(cl, buffer);
    return WEFT_OUT_OF_MEMORY(error);
  }
  **out = (weft_cl_tensor){cl, size, buffer, host, false, host ? WEFT_HOST_NEWER : WEFT_NONE_NEWER};
  return WEFT_OK;
}

void weft_cl_tensor_free(weft_cl_tensor *tensor) {
  if (!tensor) return;
  weft_cl_release(tensor->cl, tensor->buffer);
  if (tensor->owns_host) free(tensor->host);
  free(tensor);
}

/* Both directions wait, so the caller may touch the host copy as soon as it has it. */
static weft_status copy_newer(weft_cl_tensor *t, weft_error *error) {
  weft_cl *cl = t->cl;
  const bool up = t->newer == WEFT_HOST_NEWER;
  WEFT_TRY(weft_cl_keep_order(cl, error));
  const int32_t code = up ? cl->api.EnqueueWriteBuffer(cl->queue, t->buffer, true, 0, t->size,
                                                       t->host, 0, NULL, NULL)
                          : cl->api.EnqueueReadBuffer(cl->queue, t->buffer, true, 0, t->size,
                                                      t->host, 0, NULL, NULL);
  WEFT_TRY(weft_cl_check(code, up ? "upload a tensor" : "download a tensor", error));
  weft_cl_tally(cl, up ? &cl->counts.uploads : &cl->counts.downloads);
  t->newer = WEFT_NONE_NEWER;
  return WEFT_OK;
}

/* `side` is what `newer` becomes if this side is written. */
static weft_status use(weft_cl_tensor *tensor, weft_cl_access access, weft_newer side,
                       weft_error *error) {
  if (access < WEFT_CL_READ || access > WEFT_CL_UPDATE)
    return WEFT_REFUSE(error, "access is not read, write or update");
  const bool stale = tensor->newer != WEFT_NONE_NEWER && tensor->newer != side;
  if (stale && tensor->size && (access & WEFT_CL_READ)) WEFT_TRY(copy_newer(tensor, error));
  if (access & WEFT_CL_WRITE) tensor->newer = side;
  return WEFT_OK;
}

weft_status weft_cl_on_host(weft_cl_tensor *tensor, weft_cl_access access, void **data,
                            weft_error *error) {
  if (!tensor) return WEFT_REFUSE(error, "tensor is NULL");
  if (!tensor->host) {
    tensor->host = calloc(tensor->size + 1, 1);
    tensor->owns_host = true;
    if (!tensor->host) return WEFT_OUT_OF_MEMORY(error);
  }
  if (data) *data = tensor->host;
  return use(tensor, access, WEFT_HOST_NEWER, error);
}

weft_status weft_cl_on_device(weft_cl_tensor *tensor, weft_cl_access access, cl_mem *buffer,
                              weft_error *error) {
  if (!tensor) return WEFT_REFUSE(error, "tensor is NULL");
  if (buffer) *buffer = tensor->buffer;
  return use(tensor, access, WEFT_DEVICE_NEWER, error);
}
