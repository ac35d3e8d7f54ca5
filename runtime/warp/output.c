/* Takes a group's samples to the output. */
#include "warp.h"

static uint8_t *address(const weft_job *job, int64_t x, int64_t y, int channel) {
  const weft_batch *dst = &job->run->dst;
  return job->dst + y * dst->row + x * dst->pixel + (job->group.first + channel) * dst->channel;
}

void weft_write_at(const weft_job *job, int64_t x, int64_t y, int channel, weft_write *write) {
  const weft_group *group = &job->group;
  *write =
      (weft_write){address(job, x, y, channel),    job->run->dst.row,      job->run->dst.channel,
                   group->slots + channel,         group->scale + channel, group->bias + channel,
                   .value = group->value + channel};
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

void weft_open_write(weft_job *job, const weft_rect *tile, int channel, int pitch,
                     weft_write *write) {
  weft_write_at(job, tile->x, tile->y, channel, write);
  if (!weft_diverts(job, tile->width)) return;
  write->base = (uint8_t *)job->spare;
  write->row = pitch * job->stored_bytes;
}

/* Copies columns `from` up to `to` of a row of the spare buffer. */
static void copy_run(const weft_job *job, uint8_t *dst, const uint8_t *row, int64_t from,
                     int64_t to) {
  const int64_t stride = job->run->dst.pixel, bytes = job->stored_bytes;
  if (job->together) memcpy(dst + from * bytes, row + from * bytes, (size_t)((to - from) * bytes));
  for (int64_t i = from; !job->together && i < to; i++) {
    if (bytes == 1) dst[i * stride] = row[i];
    if (bytes == 2) memcpy(dst + i * stride, row + 2 * i, 2);
    if (bytes == 4) memcpy(dst + i * stride, row + 4 * i, 4);
  }
}

void weft_close_write(const weft_job *job, const weft_rect *tile, int channel,
                      const weft_write *write) {
  for (int64_t j = 0; write->base == (const uint8_t *)job->spare && j < tile->height; j++) {
    const int32_t *marks = job->axes[0].outside;
    const int64_t end = job->mask == WEFT_SPANS ? job->spans.to[j] : tile->width;
    for (int64_t from = job->mask == WEFT_SPANS ? job->spans.from[j] : 0, to; from < end;
         from = to + 1) {
      to = job->mask == WEFT_MARKS ? from : end;
      while (to < end && !(marks[j * weft_grains(end) + to] & WEFT_UNTOUCHED)) to++;
      copy_run(job, address(job, tile->x, tile->y + j, channel), write->base + j * write->row, from,
               to);
    }
  }
}

void weft_put(weft_job *job, const weft_rect *tile, int pitch, weft_samples *samples,
              weft_samples *below, float share) {
  const int channels = (int)weft_max(job->together, 1);
  weft_store_fn *store = job->stages->store[job->run->warp.dst.dtype][channels - 1];
  for (int c = 0; c < job->group.count; c += channels) {
    weft_write write;
    weft_open_write(job, tile, c, pitch, &write);
    write.below = below, write.share = share;
    store(&write, samples, pitch, weft_grains(tile->width), pitch ? (int)tile->height : 1);
    weft_close_write(job, tile, c, &write);
  }
}

void weft_repeat_row(const weft_job *job, const weft_rect *piece) {
  for (int c = 0; c < job->group.count; c += job->together) {
    for (int64_t j = 1; j < piece->height; j++) {
      memcpy(address(job, piece->x, piece->y + j, c), address(job, piece->x, piece->y, c),
             (size_t)(piece->width * job->stored_bytes));
    }
  }
}

/* Stores one row by the usual stages, and copies it to the others while it is in the cache. */
void weft_put_value(weft_job *job, int64_t x, int64_t y, int64_t width, int64_t height) {
  const int count = weft_grains(weft_min(width, WEFT_SPAN));
  for (int64_t first = 0; first < job->run->dst.channels && width > 0 && height > 0;
       first += WEFT_SLOTS) {
    weft_choose_group(job, first);
    for (int slot = 0; slot < job->group.slot_count; slot++)
      weft_fill_samples(job->samples[slot], count, job->group.value[slot]);
    for (weft_rect piece = {x, y, 0, height}; weft_next_piece(&piece, x, x + width, WEFT_SPAN);) {
      weft_put(job, &piece, 0, job->samples, NULL, 0);
      if (!weft_diverts(job, piece.width)) weft_repeat_row(job, &piece);
    }
  }
}
