#include "support.h"

int64_t count_of(const weft_list *shape) {
  int64_t count = 1;
  for (int k = 0; k < shape->count; k++) count *= shape->at[k];
  return count;
}

bool holds_at_most(const weft_list *shape, int64_t most) {
  double count = 1;
  for (int k = 0; k < shape->count; k++) count *= shape->at[k] ? (double)shape->at[k] : 1;
  return count <= (double)most;
}

size_t bytes_of(const weft_tensor *dense) {
  return (size_t)(count_of(&dense->shape) * weft_dtype_width(dense->dtype));
}

int64_t offset_of(const weft_tensor *tensor, const int64_t *index) {
  int64_t offset = 0;
  for (int k = 0; k < tensor->shape.count; k++) {
    offset = tensor->strides.count ? offset + index[k] * tensor->strides.at[k]
                                   : offset * tensor->shape.at[k] + index[k];
  }
  return tensor->strides.count ? offset : offset * weft_dtype_width(tensor->dtype);
}

bool next_index(const weft_list *shape, int64_t *index) {
  for (int k = shape->count - 1; k >= 0; k--) {
    if (++index[k] < shape->at[k]) return true;
    index[k] = 0;
  }
  return false;
}
