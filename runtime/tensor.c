/* Checks on a tensor's shape and strides. */
#include "base.h"

bool weft_same_list(const weft_list *a, const weft_list *b) {
  if (a->count != b->count) return false;
  for (int k = 0; k < a->count; k++) {
    if (a->at[k] != b->at[k]) return false;
  }
  return true;
}

static weft_status take_strides(weft_view *view, const weft_list *strides, const char *role,
                                weft_error *error) {
  if (strides->count != view->rank) {
    return WEFT_REFUSE(error, "%s has %d axes but %d strides", role, view->rank, strides->count);
  }
  if (view->count == 0) return WEFT_OK;
  view->range = (weft_range){0, view->width};
  for (int k = 0; k < view->rank; k++) {
    const int64_t steps = view->shape[k] - 1;
    const bool fits = weft_fits(strides->at[k], steps);
    view->strides[k] = steps && fits ? strides->at[k] : 0;
    *(view->strides[k] < 0 ? &view->range.low : &view->range.high) += steps * view->strides[k];
    if (!fits || view->range.high - view->range.low > WEFT_LIMIT) {
      return WEFT_REFUSE(error, "%s strides overflow: they span over 2^56 bytes", role);
    }
  }
  return WEFT_OK;
}

weft_status weft_view_of(weft_view *view, weft_dtype dtype, const weft_list *shape,
                         const weft_list *strides, const char *role, weft_error *error) {
  view->width = weft_dtype_width(dtype);
  view->rank = shape->count;
  view->count = 1;
  if (!view->width) return WEFT_REFUSE(error, "%s has an unknown dtype, %d", role, (int)dtype);
  if (view->rank < 0 || view->rank > WEFT_MAX_RANK) {
    return WEFT_REFUSE(error, "%s has %d axes, and the limit is 16", role, view->rank);
  }
  int64_t stride = view->width;
  for (int k = view->rank - 1; k >= 0; k--) {
    const int64_t extent = shape->at[k];
    if (extent < 0) {
      return WEFT_REFUSE(error, "%s axis %d has a negative extent, %" PRId64, role, k, extent);
    }
    if (!weft_fits(stride, extent)) {
      return WEFT_REFUSE(error, "%s shape %s overflows: it holds over 2^56 bytes", role,
                         weft_list_text(shape).text);
    }
    view->shape[k] = extent;
    view->strides[k] = stride;
    view->count *= extent;
    stride *= weft_max(extent, 1);
  }
  view->range = (weft_range){0, view->count * view->width};
  return strides && strides->count ? take_strides(view, strides, role, error) : WEFT_OK;
}

weft_status weft_check_nesting(const weft_view *view, weft_error *error) {
  for (int k = 0; view->count && k < view->rank; k++) {
    const int64_t stride = weft_abs(view->strides[k]);
    int64_t inside = view->width;
    for (int j = 0; j < view->rank; j++) {
      const int64_t other = weft_abs(view->strides[j]);
      if (j != k && other <= stride) inside += (view->shape[j] - 1) * other;
    }
    if (view->shape[k] > 1 && stride < inside) {
      return WEFT_REFUSE(
          error, "destination strides do not nest: axis %d steps %" PRId64 " bytes over %" PRId64,
          k, stride, inside);
    }
  }
  return WEFT_OK;
}
