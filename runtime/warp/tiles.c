/* Affine and perspective warps, a tile at a time, so that a rotated source stays in the cache. */
#include "warp.h"

/* Locates a tile in one layer. True if its packed stages can sample it. */
static bool locate(weft_job *job, const weft_layer *layer, weft_rect tile, weft_place_kind kind, const weft_frame *frame) {
  const weft_batch *batch = layer->batch;
  weft_taps *x = &job->axes[0], *y = &job->axes[1];
  if (kind == WEFT_INSIDE && layer->packed) {
    job->filtering->locate(frame, &(weft_read){.pixel = (int32_t)batch->pixel, .row = (int32_t)batch->row}, x, y, 0);
    return true;
  }
  weft_locate_tile(job, layer, tile, kind, frame, x, y, 0);
  job->filtering->fold(x, frame->width * frame->rows, layer->border, (int32_t)batch->width, (int32_t)batch->pixel);
  job->filtering->fold(y, frame->width * frame->rows, layer->border, (int32_t)batch->height, (int32_t)batch->row);
  return false;
}

static void sample(weft_job *job, int layer, bool packed, int count) {
  const weft_taps *x = &job->axes[0], *y = &job->axes[1];
  for (int i = 0; i < job->group.read_count; i++) {
    const struct weft_group_read *read = &job->group.reads[i];
    if (read->layer != layer) continue;
    if (packed) job->filter->packed[read->read.channels - 1](&read->read, x, y, 0, count, job->samples + read->slot);
    else weft_sample_folded(job, read, job->filter->folded, x, y, 0, count, job->samples);
  }
}

/* Coverage comes last, so the axes are left marking where luma is transparent. */
static void sample_yuv(weft_job *job, weft_rect tile, weft_place_kind kind, const weft_frame *frame) {
  const int count = frame->width * frame->rows;
  const bool covered = kind == WEFT_INSIDE || (kind != WEFT_WILD && job->layers[2].border == WEFT_EDGE);
  weft_frame half;
  sample(job, 0, locate(job, &job->layers[0], tile, kind, frame), count);
  sample(job, 1, locate(job, &job->layers[1], tile, weft_frame_tile(job, &job->layers[1], tile, &half), &half), count);
  if (!covered) sample(job, 2, locate(job, &job->layers[2], tile, kind, frame), count);
  job->stages->colour(job->samples, count, job->run->colours, covered ? NULL : job->group.value);
}

static bool run_fused(weft_job *job, weft_rect target, const weft_frame *frame) {
  const weft_group *group = &job->group;
  weft_write write;
  if (!job->stages->fused || !job->layers[0].packed || group->read_count != 1 || group->reads[0].read.channels != job->run->src.channels ||
      target.width % WEFT_GRAIN || !weft_direct_write(job, target.x, target.y, &write)) {
    return false;
  }
  job->stages->fused(frame, &group->reads[0].read, &write);
  return true;
}

/* It recurses at most twice, to narrow a tile down to the part that is astride the border. */
static void run_tile(weft_job *job, weft_rect tile) {
  const weft_warp_run *run = job->run;
  const weft_border border = run->warp.border;
  const weft_rect target = {run->args.window.x + tile.x, run->args.window.y + tile.y, tile.width, tile.height};
  weft_frame frame;
  const weft_place_kind kind = weft_frame_tile(job, &job->layers[0], tile, &frame);
  if (kind == WEFT_INSIDE && run_fused(job, target, &frame)) return;
  if (kind == WEFT_OUTSIDE && border == WEFT_TRANSPARENT) return;
  if (kind == WEFT_OUTSIDE && border == WEFT_CONSTANT) {
    weft_put_value(job, target);
    return;
  }
  if (kind == WEFT_ASTRIDE && tile.width > WEFT_GRAIN && job->layers[0].packed) {
    const int64_t half = weft_grains(tile.width / 2);
    run_tile(job, (weft_rect){tile.x, tile.y, half, tile.height});
    run_tile(job, (weft_rect){tile.x + half, tile.y, tile.width - half, tile.height});
    return;
  }
  const bool packed = job->layer_count == 1 && locate(job, &job->layers[0], tile, kind, &frame);
  for (int64_t first = 0; first < run->dst.channels; first += WEFT_SLOTS) {
    weft_choose_group(job, first);
    if (job->layer_count == 1) sample(job, 0, packed, frame.width * frame.rows);
    else sample_yuv(job, tile, kind, &frame);
    weft_put(job, target, frame.width, border == WEFT_TRANSPARENT && kind != WEFT_INSIDE);
  }
}

void weft_warp_tiles(weft_job *job, int64_t top, int64_t bottom) {
  for (int64_t y = top; y < bottom; y += WEFT_TILE_ROWS) {
    weft_rect tile = {0, y, 0, weft_min(bottom - y, WEFT_TILE_ROWS)};
    while (weft_next_piece(&tile, 0, job->run->args.window.width, WEFT_TILE_WIDTH)) run_tile(job, tile);
  }
}
