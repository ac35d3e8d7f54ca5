/* Plans a warp, shares its outputs between parts, and picks a path for each matrix. */
#include "warp.h"

#include <math.h>

_Static_assert(sizeof(weft_job) + (12 << 10) <= WEFT_WARP_STACK, "the stages need some stack too");

weft_status weft_plan_warp(weft_plan **plan, const weft_warp *warp, const weft_search *search,
                           weft_error *error) {
  if (!plan) return WEFT_REFUSE(error, "plan is NULL");
  *plan = NULL;
  WEFT_TRY(weft_check_warp(warp, error));
  weft_signature signature;
  weft_sign_warp(warp, &signature);
  WEFT_TRY(weft_plan_stages(plan, &signature, search, error));
  (*plan)->layouts[0] = warp->src.layout;
  (*plan)->layouts[1] = warp->dst.layout;
  return WEFT_OK;
}

static bool all_finite(const float *matrix) {
  bool finite = true;
  for (int i = 0; i < 9; i++) finite &= isfinite(matrix[i]) != 0;
  return finite;
}

static bool is_bar(const weft_job *job, int64_t y) {
  const double *m = job->layers[0].matrix, v = (m[4] * (double)y + m[5]) / m[8];
  return job->run->warp.border == WEFT_CONSTANT && (v < -2 || v > (double)job->run->src.height + 1);
}

/* Returns false if tiles would do better. */
static bool run_resize(weft_job *job, int64_t top, int64_t bottom) {
  const weft_rect window = job->run->args.window;
  const int64_t first_row = top, end_row = bottom;
  while (top < bottom && is_bar(job, top)) top++;
  while (top < bottom && is_bar(job, bottom - 1)) bottom--;
  if (!weft_warp_lines(job, top, bottom)) {
    if (job->deep) return false;
    weft_warp_separable(job, top, bottom);
  }
  weft_put_value(job, window.x, window.y + first_row, window.width, top - first_row);
  weft_put_value(job, window.x, window.y + bottom, window.width, end_row - bottom);
  return true;
}

static void run_rows(weft_job *job, const float *m, int64_t top, int64_t bottom) {
  const weft_warp *warp = &job->run->warp;
  const weft_rect window = job->run->args.window;
  const bool flat = m[6] == 0 && m[7] == 0, transparent = warp->border == WEFT_TRANSPARENT;
  if (flat && (m[8] == 0 || (warp->clip_horizon && m[8] < 0))) { /* no pixel has a position */
    if (!transparent) weft_put_value(job, window.x, window.y + top, window.width, bottom - top);
  } else if (!flat || m[1] != 0 || m[3] != 0 || transparent || !all_finite(m) ||
             !run_resize(job, top, bottom)) {
    weft_warp_tiles(job, top, bottom);
  }
}

/* Runs bands `from` up to `to` of an output. The first and last bring the bars above and below. */
static void run_bands(weft_job *job, int64_t output, int64_t from, int64_t to, int64_t bands) {
  const weft_batch *dst = &job->run->dst;
  const weft_rect window = job->run->args.window;
  const int64_t top = from * WEFT_TILE_ROWS, bottom = weft_min(to * WEFT_TILE_ROWS, window.height);
  const int64_t right = window.x + window.width, below = window.y + window.height;
  weft_start_job(job, output);
  if (from == 0) weft_put_value(job, 0, 0, dst->width, window.y);
  weft_put_value(job, 0, window.y + top, window.x, bottom - top);
  run_rows(job, job->run->args.matrices + 9 * output, top, bottom);
  weft_put_value(job, right, window.y + top, dst->width - right, bottom - top);
  if (to == bands) weft_put_value(job, 0, below, dst->width, dst->height - below);
}

/* Some stages take a pixel whole, or a row as a plain line of elements, if its channels lie
 * together and fare alike. Each plane's rows are lines too. */
static void choose_stages(weft_job *job) {
  const weft_warp_run *run = job->run;
  const weft_warp_args *args = &run->args;
  const weft_dtype dtype = run->warp.src.dtype;
  const int64_t channels = run->src.channels, cell = job->cell_bytes;
  const int64_t out_cell = weft_dtype_width(run->warp.dst.dtype);
  const bool plain = run->warp.format == WEFT_PLAIN, same_type = dtype == run->warp.dst.dtype;
  const bool alike = args->scale.count < 2 && args->bias.count < 2;
  /* A letterbox must equal a resize, so neither its value nor a lone column may change the path. */
  const bool column =
      run->dst.width == 1 && run->dst.channels > 1 && run->warp.dst.layout == WEFT_NHWC;
  const bool whole =
      plain && alike && (args->value.count < 2 || run->warp.border != WEFT_CONSTANT) &&
      run->dst.channels == channels && run->src.channel == cell && run->dst.channel == out_cell &&
      (run->dst.pixel == channels * out_cell || column);
  const bool dense = whole && run->src.pixel == channels * cell;
  job->as_it_is = same_type && alike && weft_number(args->scale, 0, 1) == 1 &&
                  weft_number(args->bias, 0, 0) == 0;
  job->line = plain && job->together == 1 && !column && run->src.pixel == cell &&
              (channels > 1 || run->dst.channels == 1);
  if (dense && channels <= WEFT_LINE_CHANNELS &&
      (!args->channels || (channels <= WEFT_SLOTS && job->filter->packed[channels - 1])))
    job->line = (int)channels;
  job->octets = job->line * cell == 1 && job->as_it_is && job->filtering->aim_octets;
  job->deep = NULL;
  job->quads = NULL;
  if (!whole || !same_type || args->channels || args->value.count > 1) return;
  if (channels > WEFT_SLOTS && channels >= job->stages->lanes &&
      run->warp.border != WEFT_TRANSPARENT)
    job->deep = job->filtering->deep[dtype];
  if (dense && !column && dtype <= WEFT_F16 && (channels == 3 || channels == 4) &&
      *job->filtering->quads[dtype][channels - 3])
    job->quads = job->filtering->quads[dtype][channels - 3];
}

weft_status weft_run_warp_part(const weft_plan *plan, const weft_warp_args *args, int part,
                               int parts, weft_error *error) {
  if (!plan || !plan->stages || !args)
    return WEFT_REFUSE(error, "warp: it needs a warp's plan and arguments");
  if (part < 0 || part >= parts)
    return WEFT_REFUSE(error, "warp: there is no part %d of %d", part, parts);
  weft_warp warp = weft_warp_of(plan->signature);
  warp.src.layout = plan->layouts[0];
  warp.dst.layout = plan->layouts[1];
  weft_warp_run run;
  WEFT_TRY(weft_prepare_warp(&run, &warp, args, error));
  if (run.dst.range.low == run.dst.range.high) return WEFT_OK;
  WEFT_TRY(weft_check_warp_pointers(&run, error));

  weft_job job;
  job.run = &run;
  job.stages = plan->stages;
  job.filtering = &plan->stages->by_interpolation[warp.interpolation];
  job.filter = &job.filtering->filters[weft_min(warp.src.dtype, WEFT_CELL_BYTE)];
  job.taps = warp.interpolation == WEFT_LINEAR ? 2 : warp.interpolation == WEFT_CUBIC ? 4 : 1;
  job.cell_bytes = weft_dtype_width(warp.src.dtype);
  job.together = weft_channels_per_store(&job);
  job.stored_bytes = job.together ? run.dst.pixel : weft_dtype_width(warp.dst.dtype);
  job.mask = WEFT_NO_MASK;
  choose_stages(&job);
  const int64_t bands = weft_max((run.args.window.height + WEFT_TILE_ROWS - 1) / WEFT_TILE_ROWS, 1);
  weft_slab slab = weft_first_slab(run.args.count, bands, part, parts);
  while (weft_next_slab(&slab, bands, 1, bands, bands))
    run_bands(&job, slab.index, slab.at, slab.at + slab.count, bands);
  return WEFT_OK;
}

weft_status weft_run_warp(const weft_plan *plan, const weft_warp_args *args, weft_error *error) {
  return weft_run_warp_part(plan, args, 0, 1, error);
}
