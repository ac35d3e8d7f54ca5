/* Affine and perspective warps, a tile at a time, so that a rotated source stays in the cache. */
#include "warp.h"

/* Readies the job's axes for one layer's samplers. */
static void locate(weft_job *job, const weft_layer *layer, weft_rect tile, const weft_landing *landing) {
  const weft_batch *batch = layer->batch;
  const int count = landing->frame.width * landing->frame.rows;
  weft_taps *x = &job->axes[0], *y = &job->axes[1];
  if (landing->packed) {
    job->filtering->aim(&landing->frame, (int32_t)batch->pixel, (int32_t)batch->row, x, y);
    return;
  }
  weft_locate_tile(job, layer, tile, landing, x, y, 0);
  job->filtering->fold(x, count, layer->border, (int32_t)batch->width, (int32_t)batch->pixel);
  job->filtering->fold(y, count, layer->border, (int32_t)batch->height, (int32_t)batch->row);
}

static bool has_rim(const weft_layer *layer, const weft_landing *landing) {
  return landing->packed && landing->frame.clamps && layer->border == WEFT_CONSTANT;
}

static void sample(weft_job *job, int layer, const weft_landing *landing) {
  const weft_taps *x = &job->axes[0], *y = &job->axes[1];
  const int count = landing->frame.width * landing->frame.rows;
  for (int i = 0; i < job->group.read_count; i++) {
    const struct weft_group_read *read = &job->group.reads[i];
    if (read->layer != layer) continue;
    if (landing->packed) job->filter->packed[read->read.channels - 1](&read->read, x, y, 0, count, job->samples + read->slot);
    else weft_sample_folded(job, read, job->filter->folded, x, y, 0, count, job->samples);
  }
  for (int slot = 0; has_rim(&job->layers[layer], landing) && slot < job->group.slot_count; slot++) {
    job->stages->uncover(y, count, job->group.value[slot], job->samples[slot]);
  }
}

/* Coverage comes last, so the axes are left marking where luma is transparent. */
static void sample_yuv(weft_job *job, weft_rect tile, const weft_landing *luma) {
  const bool covered = luma->kind == WEFT_INSIDE || (luma->kind != WEFT_WILD && job->layers[2].border == WEFT_EDGE);
  for (int index = 0; index < 3 - covered; index++) {
    weft_landing landing = *luma;
    if (index) weft_land_tile(job, &job->layers[index], tile, true, &landing);
    locate(job, &job->layers[index], tile, &landing);
    sample(job, index, &landing);
  }
  job->stages->colour(job->samples, luma->frame.width * luma->frame.rows, job->run->colours, covered ? NULL : job->group.value);
}

static bool run_fused(weft_job *job, weft_rect target, const weft_landing *landing) {
  const weft_group *group = &job->group;
  weft_write write;
  if (!job->stages->fused || !landing->packed || has_rim(&job->layers[0], landing) || group->read_count != 1 ||
      group->reads[0].read.channels != job->run->src.channels || target.width % WEFT_GRAIN || !weft_direct_write(job, target.x, target.y, &write)) {
    return false;
  }
  job->stages->fused(&group->reads[0].read, &job->axes[0], &job->axes[1], &write, (int)target.width, (int)target.height);
  return true;
}

/* It recurses at most twice, to narrow a tile down to the part that must be folded. */
static void run_tile(weft_job *job, weft_rect tile) {
  const weft_warp_run *run = job->run;
  const weft_border border = run->warp.border;
  const weft_rect target = {run->args.window.x + tile.x, run->args.window.y + tile.y, tile.width, tile.height};
  weft_landing landing;
  weft_land_tile(job, &job->layers[0], tile, true, &landing);
  if (landing.kind == WEFT_OUTSIDE && border == WEFT_TRANSPARENT) return;
  if (landing.kind == WEFT_OUTSIDE && border == WEFT_CONSTANT) {
    weft_put_value(job, target);
    return;
  }
  if (landing.kind == WEFT_ASTRIDE && !landing.packed && tile.width > WEFT_GRAIN && job->layers[0].packed) {
    const int64_t half = weft_grains(tile.width / 2);
    run_tile(job, (weft_rect){tile.x, tile.y, half, tile.height});
    run_tile(job, (weft_rect){tile.x + half, tile.y, tile.width - half, tile.height});
    return;
  }
  if (job->layer_count == 1) locate(job, &job->layers[0], tile, &landing);
  if (run_fused(job, target, &landing)) return;
  for (int64_t first = 0; first < run->dst.channels; first += WEFT_SLOTS) {
    weft_choose_group(job, first);
    if (job->layer_count == 1) sample(job, 0, &landing);
    else sample_yuv(job, tile, &landing);
    weft_put(job, target, landing.frame.width, border == WEFT_TRANSPARENT && landing.kind != WEFT_INSIDE);
  }
}

void weft_warp_tiles(weft_job *job, int64_t top, int64_t bottom) {
  for (int64_t y = top; y < bottom; y += WEFT_TILE_ROWS) {
    weft_rect tile = {0, y, 0, weft_min(bottom - y, WEFT_TILE_ROWS)};
    while (weft_next_piece(&tile, 0, job->run->args.window.width, WEFT_TILE_WIDTH))
      run_tile(job, tile);
  }
}
