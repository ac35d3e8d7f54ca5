/* Affine and perspective warps, a tile at a time, so that a rotated source stays in the cache. */
#include "warp.h"

/* Readies the job's axes for one layer's samplers. */
static void locate(weft_job *job, const weft_layer *layer, const weft_landing *landing) {
  const weft_batch *batch = layer->batch;
  const int count = landing->frame.width * landing->frame.rows;
  weft_taps *x = &job->axes[0], *y = &job->axes[1];
  if (landing->packed) {
    x->octets = false;
    if (job->octets && !landing->frame.clamps)
      job->filtering->aim_octets(&landing->frame, 1, (int32_t)batch->row, x, y);
    if (!x->octets)
      job->filtering->aim(&landing->frame, (int32_t)batch->pixel, (int32_t)batch->row, x, y);
    return;
  }
  weft_locate_tile(job, layer, landing, x, y, 0);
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

/* Luma has been sampled. */
static void add_colour(weft_job *job, const weft_landing *luma) {
  const bool covered =
      luma->kind == WEFT_INSIDE || (luma->kind != WEFT_WILD && job->layers[2].border == WEFT_EDGE);
  for (int index = 1; index < 3 - covered; index++) {
    weft_landing landing;
    landing.tile = luma->tile;
    weft_land_tile(job, &job->layers[index], true, &landing);
    locate(job, &job->layers[index], &landing);
    sample(job, index, &landing);
  }
  weft_source sources[WEFT_SLOTS];
  weft_plain_sources(job, sources);
  job->stages->colour(sources, luma->frame.width * luma->frame.rows, job->run->colours,
                      covered ? NULL : job->group.value, job->samples);
}

/* The stage that takes each of the group's reads from its taps to the output, if there is one. */
static weft_fused_fn *fused_stage(const weft_job *job, const weft_landing *landing) {
  const weft_warp *warp = &job->run->warp;
  const weft_group *group = &job->group;
  const int channels = group->reads[0].read.channels;
  if (job->quads) return job->quads[landing->packed];
  if (!landing->packed || job->layer_count > 1) return NULL;
  if (job->axes[0].octets) return job->filtering->fuse_octets;
  const bool same_form = warp->src.dtype == warp->dst.dtype && job->together == channels &&
                         group->count == group->read_count * channels;
  if (same_form) {
    weft_fused_fn *kept = job->filtering->kept[warp->src.dtype][channels - 1];
    const bool keeps = kept && job->as_it_is && (channels == 1 || !job->run->args.channels);
    return keeps ? kept : job->filtering->fused[warp->src.dtype][channels - 1];
  }
  const bool direct = !weft_diverts(job, landing->tile.width) &&
                      job->together == (warp->dst.layout == WEFT_NCHW ? 1 : warp->dst.channels);
  return direct && channels == warp->src.channels ? job->stages->converts : NULL;
}

static void run_fused(weft_job *job, weft_fused_fn *stage, const weft_landing *landing) {
  const int pitch = landing->frame.width;
  for (int i = 0; i < job->group.read_count; i++) {
    weft_write write;
    weft_open_write(job, &landing->tile, i, pitch, &write);
    stage(&job->group.reads[i].read, &job->axes[0], &job->axes[1], &write,
          job->quads ? (int)landing->tile.width : pitch, landing->frame.rows);
    weft_close_write(job, &landing->tile, i, &write);
  }
}

/* In the source, from a tile to the one below. */
static int32_t step_ahead(const weft_job *job, const weft_frame *frame) {
  const float across = frame->terms[0][2] * WEFT_TILE_ROWS,
              down = frame->terms[1][2] * WEFT_TILE_ROWS;
  if (!(across * across + down * down < 1e6F)) return 0;
  return (int32_t)((int64_t)across * job->run->src.pixel + (int64_t)down * job->run->src.row);
}

/* Sets the job's mask. Returns false if it hides the whole tile. */
static bool mask_tile(weft_job *job, const weft_landing *landing) {
  if (job->run->warp.border != WEFT_TRANSPARENT || landing->kind == WEFT_INSIDE) return true;
  if (landing->kind == WEFT_WILD) {
    job->mask = WEFT_MARKS;
    return true;
  }
  job->stages->span(&landing->frame, (int)landing->tile.width, &job->spans);
  const int shown = job->spans.shown;
  if (shown && shown < landing->tile.width * landing->tile.height) job->mask = WEFT_SPANS;
  return shown;
}

static void run_tile(weft_job *job, const weft_landing *landing) {
  const int32_t ahead = landing->packed ? step_ahead(job, &landing->frame) : 0;
  const bool plain = job->layer_count == 1;
  if (!mask_tile(job, landing)) return;
  for (int64_t first = 0; first < job->run->dst.channels; first += WEFT_SLOTS) {
    if (!first || !plain) locate(job, &job->layers[0], landing);
    weft_choose_group(job, first);
    if (job->deep) {
      weft_read read = job->group.reads[0].read;
      weft_write write;
      weft_write_at(job, landing->tile.x, landing->tile.y, 0, &write);
      read.channels = (int)job->run->src.channels;
      job->deep(&read, &job->axes[0], &job->axes[1], &write, (int)landing->tile.width,
                landing->frame.rows);
      break;
    }
    for (int i = 0; i < (plain ? job->group.read_count : 1); i++)
      job->group.reads[i].read.ahead = ahead;
    weft_fused_fn *stage = fused_stage(job, landing);
    if (stage) {
      run_fused(job, stage, landing);
      continue;
    }
    sample(job, 0, landing);
    if (!plain) add_colour(job, landing);
    weft_put(job, &landing->tile, landing->frame.width, job->samples, NULL, 0);
  }
  job->mask = WEFT_NO_MASK;
}

/* Runs columns `from` up to `to` of the output as tiles, which take their frames from `whole`'s if
 * it has one. If a survey found their grains `inside`, no tile may reach back beyond those. */
static void run_tiles(weft_job *job, const weft_landing *whole, int64_t from, int64_t to,
                      bool inside) {
  weft_landing landing = *whole;
  weft_frame *frame = &landing.frame;
  if (inside) landing.kind = WEFT_INSIDE, frame->clamps = false;
  landing.tile.x = from, landing.tile.width = 0;
  const int64_t start = inside ? weft_min(from, to - WEFT_GRAIN) : whole->tile.x;
  while (weft_next_piece(&landing.tile, start, to, WEFT_TILE_WIDTH)) {
    if (whole->kind == WEFT_WILD) {
      weft_land_tile(job, &job->layers[0], true, &landing);
    } else {
      const float columns = (float)(landing.tile.x - whole->tile.x);
      for (int axis = 0; axis < 2; axis++)
        frame->terms[axis][0] = whole->frame.terms[axis][0] + frame->terms[axis][1] * columns;
      frame->w[2] = 1 + frame->w[0] * columns;
    }
    frame->width = weft_grains(landing.tile.width);
    run_tile(job, &landing);
  }
}

static void run_outside(weft_job *job, const weft_rect *band, int64_t from, int64_t to) {
  if (job->run->warp.border == WEFT_CONSTANT)
    weft_put_value(job, from, band->y, to - from, band->height);
}

/* Whether a piece would gain nothing by a landing of its own. That could find it packed stages, a
 * copy of the image that it is inside, or room for patches of bytes. */
static bool is_settled(const weft_job *job, const weft_landing *landing) {
  return landing->packed && !weft_repeats(landing->frame.border) &&
         (job->cell_bytes > 1 || landing->frame.room > 16 * job->run->src.row);
}

/* Runs columns `from` up to `to` of a band. A stretch that meets a border is cut once, so that only
 * the grains which meet it pay for that. They pay less in packed stages, so a cut must then spare
 * more grains. */
static void run_stretch(weft_job *job, const weft_rect *band, int64_t from, int64_t to,
                        bool surveys) {
  const weft_border border = job->run->warp.border;
  if (to - from < WEFT_GRAIN) from = weft_max(to - WEFT_GRAIN, band->x);
  weft_landing landing;
  landing.tile = (weft_rect){from, band->y, to - from, band->height};
  weft_land_tile(job, &job->layers[0], true, &landing);
  const int grains = landing.frame.width / WEFT_GRAIN;
  weft_survey found = {0};
  if (landing.kind == WEFT_OUTSIDE && (border == WEFT_CONSTANT || border == WEFT_TRANSPARENT))
    found.outside = ~0U;
  else if (surveys && grains > 2 && job->layers[0].packed && landing.kind != WEFT_WILD &&
           !(landing.kind == WEFT_INSIDE && landing.packed))
    job->filtering->survey(&landing.frame, landing.packed ? 3 : 1, &found);
  const uint32_t cuts = found.cuts & ((1U << grains) - 2);
  const bool settled = is_settled(job, &landing);
  for (int first = 0, end = cuts ? 1 : grains; end <= grains; end++) {
    if (end < grains && !(cuts >> end & 1)) continue;
    const uint32_t piece = (1U << end) - (1U << first);
    const int64_t left = from + (int64_t)first * WEFT_GRAIN,
                  right = weft_min(from + (int64_t)end * WEFT_GRAIN, to);
    if (!(piece & ~found.outside))
      run_outside(job, band, left, right);
    else if (!cuts || settled)
      run_tiles(job, &landing, left, right, settled && !(piece & ~found.inside));
    else
      run_stretch(job, band, left, right, false);
    first = end;
  }
}

void weft_warp_tiles(weft_job *job, int64_t top, int64_t bottom) {
  const weft_rect *window = &job->run->args.window;
  const int64_t right = window->x + window->width;
  for (int64_t y = top; y < bottom; y += WEFT_TILE_ROWS) {
    const weft_rect band = {window->x, window->y + y, window->width,
                            weft_min(bottom - y, WEFT_TILE_ROWS)};
    for (int64_t x = band.x; x < right; x += WEFT_STRETCH)
      run_stretch(job, &band, x, weft_min(x + WEFT_STRETCH, right), true);
  }
}
