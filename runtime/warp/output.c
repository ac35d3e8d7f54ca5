/* Takes a group's samples to the output. */
#include "warp.h"

weft_write weft_write_at(const weft_job *job, int64_t x, int64_t y) {
  const weft_batch *dst = &job->run->dst;
  const weft_group *group = &job->group;
  return (weft_write){job->dst + y * dst->row + x * dst->pixel + group->first * dst->channel,
                      dst->row,
                      dst->channel,
                      group->slots,
                      group->scale,
                      group->bias,
                      NULL,
                      0,
                      group->value};
}

int weft_channels_per_store(const weft_job *job) {
  const weft_batch *dst = &job->run->dst;
  const weft_dtype dtype = job->run->warp.dst.dtype;
  const int64_t width = weft_dtype_width(dtype);
  if (dst->pixel == width) return 1;
  const bool packed =
      dst->channels <= WEFT_SLOTS && dst->channel == width && dst->pixel == dst->channels * width;
  return packed && job->stages->store[dtype][dst->channels - 1] ? (int)dst->channels : 0;
}

/* Copies one channel of a row, element by element. `marks` is -1, or where the row is in the axes.
 */
static inline void scatter(const weft_job *job, uint8_t *dst, const uint8_t *row, int64_t count,
                           size_t width, int marks) {
  const int64_t stride = job->run->dst.pixel;
  for (int64_t i = 0; i < count; i++) {
    if (marks >= 0 &&
        (job->axes[0].outside[marks + i] | job->axes[1].outside[marks + i]) & WEFT_UNTOUCHED)
      continue;
    memcpy(dst + i * stride, row + (size_t)i * width, width);
  }
}

static void put_by_element(weft_job *job, weft_write write, weft_samples *samples, weft_rect tile,
                           int pitch, bool masked) {
  const weft_dtype dtype = job->run->warp.dst.dtype;
  const int width = weft_dtype_width(dtype), padded = weft_grains(tile.width);
  uint8_t *const dst = write.base, spare[sizeof(weft_samples)];
  const int64_t row = write.row;
  write.base = spare;
  write.row = (int64_t)pitch * width;
  job->stages->store[dtype][0](&write, samples, pitch, padded, pitch ? (int)tile.height : 1);
  for (int j = 0; j < tile.height; j++) {
    const uint8_t *from = spare + j * write.row;
    const int marks = masked ? j * pitch : -1;
    if (width == 1) scatter(job, dst + j * row, from, tile.width, 1, marks);
    if (width == 2) scatter(job, dst + j * row, from, tile.width, 2, marks);
    if (width == 4) scatter(job, dst + j * row, from, tile.width, 4, marks);
  }
}

static void put(weft_job *job, weft_write write, weft_samples *samples, weft_rect tile, int pitch,
                bool masked) {
  const int together = masked || tile.width % WEFT_GRAIN ? 0 : job->together;
  for (int c = 0; c < job->group.count; c += together ? together : 1) {
    if (c) write.base += write.plane, write.slots++, write.scale++, write.bias++;
    if (together)
      job->stages->store[job->run->warp.dst.dtype][together - 1](&write, samples, pitch,
                                                                 (int)tile.width, (int)tile.height);
    else
      put_by_element(job, write, samples, tile, pitch, masked);
  }
}

void weft_put(weft_job *job, weft_rect tile, int pitch, bool masked) {
  put(job, weft_write_at(job, tile.x, tile.y), job->samples, tile, pitch, masked);
}

void weft_put_row(weft_job *job, weft_rect piece, weft_samples *row, weft_samples *below,
                  float share) {
  weft_write write = weft_write_at(job, piece.x, piece.y);
  write.below = below;
  write.share = share;
  put(job, write, row, piece, 0, false);
}

void weft_repeat_row(weft_job *job, weft_rect piece) {
  const weft_write write = weft_write_at(job, piece.x, piece.y);
  for (int c = 0; c < job->group.count; c += job->together) {
    uint8_t *first = write.base + c * write.plane;
    for (int64_t j = 1; j < piece.height; j++)
      memcpy(first + j * write.row, first, (size_t)(piece.width * job->run->dst.pixel));
  }
}

/* Stores one row by the usual stages, and copies it to the others while it is in the cache. */
static void put_constant(weft_job *job, weft_rect piece) {
  weft_put(job, (weft_rect){piece.x, piece.y, piece.width, job->together ? 1 : piece.height}, 0,
           false);
  if (job->together) weft_repeat_row(job, piece);
}

void weft_fill_samples(float *samples, int count, float value) {
  for (int i = 0; i < (count & -WEFT_GRAIN); i++) samples[i] = value;
}

void weft_put_value(weft_job *job, int64_t x, int64_t y, int64_t width, int64_t height) {
  const int count = weft_grains(weft_min(width, WEFT_SPAN));
  for (int64_t first = 0; first < job->run->dst.channels && width > 0 && height > 0;
       first += WEFT_SLOTS) {
    weft_choose_group(job, first);
    for (int slot = 0; slot < job->group.slot_count; slot++)
      weft_fill_samples(job->samples[slot], count, job->group.value[slot]);
    for (weft_rect piece = {x, y, 0, height}; weft_next_piece(&piece, x, x + width, WEFT_SPAN);)
      put_constant(job, piece);
  }
}
