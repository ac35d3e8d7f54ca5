/* Checks the buffers of a call, or makes them from host memory. */
#include "device.h"

/* An operand's bytes within the allocation that holds them, which sub-buffers share. */
typedef struct extent {
  cl_mem root;
  weft_range range;
} extent;

static bool is_empty(const weft_cl_operand *operand) {
  return operand->range.low == operand->range.high;
}

static weft_status find_extent(weft_cl *cl, const weft_cl_operand *operand, extent *found,
                               weft_error *error) {
  *found = (extent){0};
  if (is_empty(operand)) return WEFT_OK;
  cl_mem buffer = operand->address.buffer;
  cl_context context = NULL;
  size_t size = 0, origin = 0;
  if (!buffer) return WEFT_REFUSE(error, "%s has no buffer", operand->name);
  cl->api.GetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof(void *), &context, NULL);
  if (context != cl->context)
    return WEFT_REFUSE(error, "the buffer of %s belongs to another context", operand->name);
  cl->api.GetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
  cl->api.GetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof origin, &origin, NULL);
  cl->api.GetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(void *), &found->root, NULL);
  const size_t offset = operand->address.offset;
  const weft_range range = operand->range;
  if (offset > size || (int64_t)offset + range.low < 0 || range.high > (int64_t)(size - offset)) {
    return WEFT_REFUSE(error,
                       "the buffer of %s is too small: it has %zu bytes, but the tensor spans "
                       "%" PRId64 " to %" PRId64 " from offset %zu",
                       operand->name, size, range.low, range.high, offset);
  }
  if (!found->root) found->root = buffer;
  const int64_t start = (int64_t)(origin + offset);
  found->range = (weft_range){start + range.low, start + range.high};
  return WEFT_OK;
}

static weft_status refuse_overlap(const weft_cl_operand *a, const weft_cl_operand *b,
                                  weft_error *error) {
  return WEFT_FAIL(error, WEFT_OVERLAP, "%s and %s overlap in memory", a->name, b->name);
}

weft_status weft_cl_check_operands(weft_cl *cl, const weft_cl_operand *operands, int count,
                                   weft_error *error) {
  extent read, written;
  WEFT_TRY(find_extent(cl, &operands[count - 1], &written, error));
  for (int i = 0; i < count - 1; i++) {
    WEFT_TRY(find_extent(cl, &operands[i], &read, error));
    if (read.root == written.root && weft_overlap(NULL, read.range, NULL, written.range))
      return refuse_overlap(&operands[i], &operands[count - 1], error);
  }
  return WEFT_OK;
}

static size_t size_of(const weft_cl_operand *operand) {
  return (size_t)(operand->range.high - operand->range.low);
}

static weft_status download(weft_cl *cl, const weft_cl_operand *operand, void *data,
                            weft_error *error) {
  WEFT_TRY(weft_cl_keep_order(cl, error));
  return weft_cl_check(cl->api.EnqueueReadBuffer(cl->queue, operand->address.buffer, true, 0,
                                                 size_of(operand),
                                                 (char *)data + operand->range.low, 0, NULL, NULL),
                       "download the result", error);
}

weft_status weft_cl_round_trip(weft_cl *cl, weft_cl_operand *operands, const void *const *data,
                               int count, bool overwritten, weft_cl_enqueue_fn *enqueue, void *job,
                               weft_error *error) {
  const int last = count - 1;
  if (is_empty(&operands[last])) return WEFT_OK;
  for (int i = 0; i < count; i++) {
    if (!data[i] && !is_empty(&operands[i]))
      return WEFT_REFUSE(error, "%s is NULL", operands[i].name);
    if (i < last && weft_overlap(data[i], operands[i].range, data[last], operands[last].range))
      return refuse_overlap(&operands[i], &operands[last], error);
  }
  weft_status status = WEFT_OK;
  int made = 0;
  for (; made < count && status == WEFT_OK; made++) {
    weft_cl_operand *operand = &operands[made];
    const bool needed = !is_empty(operand) && !(made == last && overwritten);
    operand->address.offset = (size_t)-operand->range.low;
    status = weft_cl_allocate(cl, size_of(operand),
                              needed ? (const char *)data[made] + operand->range.low : NULL,
                              &operand->address.buffer, error);
  }
  if (status == WEFT_OK) status = enqueue(job, operands, error);
  if (status == WEFT_OK) status = download(cl, &operands[last], (void *)data[last], error);
  while (made) weft_cl_release(cl, operands[--made].address.buffer);
  return status;
}
