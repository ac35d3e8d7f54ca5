/* Affine and perspective warps, a tile at a time, so that a rotated source stays in the cache. */
#include "warp.h"

enum { STRETCH = 2 * WEFT_TILE_WIDTH };

/* Readies the job's axes for one layer's samplers. */
static void locate(weft_job *job, const weft_layer *layer, weft_rect tile,
                   const weft_landing *landing) {
  const weft_batch *batch = layer->batch;
  const int count = landing->frame.width * landing->frame.rows;
  weft_taps *x = &job->axes[0], *y = &job->axes[1];
  if (landing->packed) {
    (landing->octets ? job->filtering->aim_octets : job->filtering->aim)(&landing->frame, (int32_t)batch->pixel, (int32_t)batch->row, x, y);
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
    if (landing->packed)
      job->filter->packed[read->read.channels - 1](&read->read, x, y, 0, count,
                                                   job->samples + read->slot);
    else
      weft_sample_folded(job, read, job->filter->folded, x, y, 0, count, job->samples);
  }
  for (int slot = 0; has_rim(&job->layers[layer], landing) && slot < job->group.slot_count;
       slot++) {
    job->stages->uncover(y, count, job->group.value[slot], job->samples[slot]);
  }
}

/* Coverage comes last, so the axes are left marking where luma is transparent. */
static void sample_yuv(weft_job *job, weft_rect tile, const weft_landing *luma) {
  const bool covered =
      luma->kind == WEFT_INSIDE || (luma->kind != WEFT_WILD && job->layers[2].border == WEFT_EDGE);
  for (int index = 0; index < 3 - covered; index++) {
    weft_landing landing = *luma;
    if (index) weft_land_tile(job, &job->layers[index], tile, true, &landing);
    locate(job, &job->layers[index], tile, &landing);
    sample(job, index, &landing);
  }
  weft_source sources[WEFT_SLOTS];
  weft_plain_sources(job, sources);
  job->stages->colour(sources, luma->frame.width * luma->frame.rows, job->run->colours,
                      covered ? NULL : job->group.value, job->samples);
}

/* Takes the group from its taps to the output in one stage, a pixel or a plane at a time. */
static bool run_fused(weft_job *job, weft_rect target, const weft_landing *landing) {
  const weft_warp *warp = &job->run->warp;
  const weft_group *group = &job->group;
  const int channels = group->reads[0].read.channels;
  if (!landing->packed || has_rim(&job->layers[0], landing) || target.width % WEFT_GRAIN)
    return false;
  weft_fused_fn *stage = NULL;
  if (landing->octets) {
    stage = job->filtering->fuse_octets;
  } else if (warp->src.dtype == warp->dst.dtype && job->together == channels &&
      group->count == group->read_count * channels) {
    stage = job->filtering->fused[warp->src.dtype][channels - 1];
  } else if (channels == warp->src.channels &&
             job->together == (warp->dst.layout == WEFT_NCHW ? 1 : warp->dst.channels)) {
    stage = job->stages->converts;
  }
  weft_write write = weft_write_at(job, target.x, target.y);
  for (int i = 0; stage && i < group->read_count; i++) {
    if (i) write.base += write.plane, write.scale++, write.bias++;
    stage(&group->reads[i].read, &job->axes[0], &job->axes[1], &write, (int)target.width,
          (int)target.height);
  }
  return stage;
}

/* From a tile to the next one along, in the source. */
static int32_t step_ahead(const weft_batch *batch, const weft_frame *frame) {
  const float across = frame->terms[0][1] * WEFT_TILE_WIDTH,
              down = frame->terms[1][1] * WEFT_TILE_WIDTH;
  if (!(across * across + down * down < 1e6F)) return 0;
  return (int32_t)((int64_t)(2 * across) * batch->pixel + ((int64_t)(2 * down) + 1) * batch->row);
}

static weft_rect target_of(const weft_job *job, weft_rect tile) {
  return (weft_rect){job->run->args.window.x + tile.x, job->run->args.window.y + tile.y, tile.width,
                     tile.height};
}

static void run_tile(weft_job *job, weft_rect tile, const weft_landing *landing) {
  const weft_rect target = target_of(job, tile);
  const bool plain = job->layer_count == 1;
  const int32_t ahead = landing->packed ? step_ahead(&job->run->src, &landing->frame) : 0;
  if (plain) locate(job, &job->layers[0], tile, landing);
  const bool masked = job->run->warp.border == WEFT_TRANSPARENT && landing->kind != WEFT_INSIDE;
  weft_fused_fn *whole = !job->quads || masked ? job->deep
                         : landing->packed     ? job->quads->aimed
                                               : job->quads->folded;
  if (whole) {
    weft_choose_group(job, 0);
    weft_read read = job->group.reads[0].read;
    const weft_write write = weft_write_at(job, target.x, target.y);
    read.channels = (int)job->run->src.channels;
    read.ahead = ahead;
    whole(&read, &job->axes[0], &job->axes[1], &write, (int)tile.width, (int)tile.height);
    return;
  }
  for (int64_t first = 0; first < job->run->dst.channels; first += WEFT_SLOTS) {
    weft_choose_group(job, first);
    for (int i = 0; i < (plain ? job->group.read_count : 1); i++)
      job->group.reads[i].read.ahead = ahead;
    if (plain && run_fused(job, target, landing)) continue;
    if (plain)
      sample(job, 0, landing);
    else
      sample_yuv(job, tile, landing);
    weft_put(job, target, landing->frame.width, masked);
  }
}

/* The tiles of a stretch that is wholly inside share one landing. */
static void run_inside(weft_job *job, weft_rect stretch, weft_landing *landing) {
  weft_frame *frame = &landing->frame;
  for (int i = 0; i < stretch.width; i += WEFT_TILE_WIDTH) {
    const weft_rect tile = {stretch.x + i, stretch.y, weft_min(stretch.width - i, WEFT_TILE_WIDTH),
                            stretch.height};
    frame->width = weft_grains(tile.width);
    run_tile(job, tile, landing);
    for (int axis = 0; axis < 2; axis++)
      frame->terms[axis][0] += frame->terms[axis][1] * WEFT_TILE_WIDTH;
    frame->w[2] += frame->w[0] * WEFT_TILE_WIDTH;
  }
}

/* A stretch that meets a border is cut once, so that only the grains which meet it pay for that. */
static void run_stretch(weft_job *job, weft_rect stretch, bool cuts) {
  const weft_border border = job->run->warp.border;
  weft_landing landing;
  weft_land_tile(job, &job->layers[0], stretch, true, &landing);
  if (landing.kind == WEFT_OUTSIDE && (border == WEFT_CONSTANT || border == WEFT_TRANSPARENT)) {
    if (border == WEFT_CONSTANT) weft_put_value(job, target_of(job, stretch));
    return;
  }
  if (landing.kind == WEFT_INSIDE && landing.packed) {
    run_inside(job, stretch, &landing);
    return;
  }
  int32_t kinds[STRETCH / WEFT_GRAIN] = {0};
  const int grains = landing.frame.width / WEFT_GRAIN;
  const bool clamp_is_cheap = landing.packed && border == WEFT_EDGE && !job->octets && grains <= 8;
  if (cuts && landing.kind != WEFT_WILD && grains > 2 && job->layers[0].packed && !clamp_is_cheap)
    job->filtering->survey(&landing.frame, border, kinds);
  for (int from = 0, to = 1; from < grains; from = to++) {
    const int most = kinds[from] ? grains - 1 + (grains <= 8) : WEFT_TILE_WIDTH / WEFT_GRAIN;
    while (to < grains && kinds[to] == kinds[from] && to - from < most) to++;
    const weft_rect piece = {stretch.x + (int64_t)from * WEFT_GRAIN, stretch.y, (int64_t)(to - from) * WEFT_GRAIN, stretch.height};
    if (to - from == grains)
      run_tile(job, stretch, &landing);
    else
      run_stretch(job, piece, landing.kind == WEFT_WILD);
  }
}

void weft_warp_tiles(weft_job *job, int64_t top, int64_t bottom) {
  for (int64_t y = top; y < bottom; y += WEFT_TILE_ROWS) {
    weft_rect stretch = {0, y, 0, weft_min(bottom - y, WEFT_TILE_ROWS)};
    while (weft_next_piece(&stretch, 0, job->run->args.window.width, STRETCH))
      run_stretch(job, stretch, true);
  }
}
