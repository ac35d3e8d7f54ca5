/* Affine and perspective warps, a tile at a time, so that a rotated source stays in the cache. */
#include "warp.h"

/* Readies the job's axes for one layer's samplers. */
static void locate(weft_job *job, const weft_layer *layer, weft_rect tile,
                   const weft_landing *landing) {
  const weft_batch *batch = layer->batch;
  const int count = landing->frame.width * landing->frame.rows;
  weft_taps *x = &job->axes[0], *y = &job->axes[1];
  if (landing->packed) {
    x->octets = false;
    if (job->octets && !landing->frame.clamps && tile.width % WEFT_GRAIN == 0)
      job->filtering->aim_octets(&landing->frame, 1, (int32_t)batch->row, x, y);
    if (!x->octets)
      job->filtering->aim(&landing->frame, (int32_t)batch->pixel, (int32_t)batch->row, x, y);
    return;
  }
  weft_locate_tile(job, layer, tile, landing, x, y, 0);
  job->filtering->fold(x, count, layer->border, (int32_t)batch->width, (int32_t)batch->pixel);
  job->filtering->fold(y, count, layer->border, (int32_t)batch->height, (int32_t)batch->row);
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
  for (int slot = 0; landing->packed && x->covers && slot < job->group.slot_count; slot++) {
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
  if (!landing->packed || target.width % WEFT_GRAIN) return false;
  weft_fused_fn *stage = NULL;
  if (job->axes[0].octets) {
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
    if (i) write.base += write.plane, write.scale++, write.bias++, write.value++;
    stage(&group->reads[i].read, &job->axes[0], &job->axes[1], &write, (int)target.width,
          (int)target.height);
  }
  return stage;
}

/* In the source, from a tile to the one below. In a wide output that is too long to wait, and the
 * next tile along serves better. */
static int32_t step_ahead(const weft_job *job, const weft_frame *frame) {
  const bool wide = job->run->args.window.width > WEFT_SPAN;
  const float distance = wide ? WEFT_TILE_WIDTH : WEFT_TILE_ROWS;
  const float across = frame->terms[0][2 - wide] * distance,
              down = frame->terms[1][2 - wide] * distance;
  if (!(across * across + down * down < 1e6F)) return 0;
  return (int32_t)((int64_t)across * job->run->src.pixel + (int64_t)down * job->run->src.row);
}

static weft_rect target_of(const weft_job *job, weft_rect tile) {
  return (weft_rect){job->run->args.window.x + tile.x, job->run->args.window.y + tile.y, tile.width,
                     tile.height};
}

static void run_tile(weft_job *job, weft_rect tile, const weft_landing *landing) {
  const weft_rect target = target_of(job, tile);
  const bool plain = job->layer_count == 1;
  const int32_t ahead = landing->packed ? step_ahead(job, &landing->frame) : 0;
  if (plain) locate(job, &job->layers[0], tile, landing);
  const bool masked = job->run->warp.border == WEFT_TRANSPARENT && landing->kind != WEFT_INSIDE;
  weft_fused_fn *whole = job->quads && !masked ? job->quads[landing->packed] : job->deep;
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
static void run_stretch(weft_job *job, weft_rect stretch, bool surveys) {
  const weft_border border = job->run->warp.border;
  weft_landing landing;
  weft_land_tile(job, &job->layers[0], stretch, true, &landing);
  if (landing.kind == WEFT_OUTSIDE && (border == WEFT_CONSTANT || border == WEFT_TRANSPARENT)) {
    const weft_rect target = target_of(job, stretch);
    if (border == WEFT_CONSTANT)
      weft_put_value(job, target.x, target.y, target.width, target.height);
    return;
  }
  if (landing.kind == WEFT_INSIDE && landing.packed) {
    run_inside(job, stretch, &landing);
    return;
  }
  const int grains = landing.frame.width / WEFT_GRAIN;
  /* A piece costs a landing, so it must be longer where the border costs little. */
  const int64_t channels = job->run->src.channels;
  const bool cheap = landing.packed && !job->octets && channels <= WEFT_SLOTS;
  const int shortest = cheap ? 6 : job->taps * channels > 2 ? 1 : 3;
  uint32_t cuts = 0;
  if (surveys && landing.kind != WEFT_WILD && grains > 2 && job->layers[0].packed)
    job->filtering->survey(&landing.frame, shortest, &cuts);
  cuts &= (1U << grains) - 2;
  if (!cuts && stretch.width <= WEFT_TILE_WIDTH) {
    run_tile(job, stretch, &landing);
    return;
  }
  cuts = (cuts ? cuts : 1U << WEFT_TILE_WIDTH / WEFT_GRAIN) | 1U << grains;
  for (weft_rect piece = {stretch.x, stretch.y, 0, stretch.height}; cuts >>= 1;) {
    piece.width += WEFT_GRAIN;
    if (!(cuts & 1)) continue;
    run_stretch(job, piece, landing.kind == WEFT_WILD);
    piece.x += piece.width;
    piece.width = 0;
  }
}

void weft_warp_tiles(weft_job *job, int64_t top, int64_t bottom) {
  for (int64_t y = top; y < bottom; y += WEFT_TILE_ROWS) {
    weft_rect stretch = {0, y, 0, weft_min(bottom - y, WEFT_TILE_ROWS)};
    while (weft_next_piece(&stretch, 0, job->run->args.window.width, WEFT_STRETCH))
      run_stretch(job, stretch, true);
  }
}
