/* Resizes that do not suit lines. Each strip of columns finds its taps once, filters each source
 * row that it needs once, into a plane for each channel, and blends those rows. */
#include "warp.h"

/* One layer's part in a strip. */
typedef struct strip {
  double origin, step; /* of the rows in the source */
  int64_t last_row;    /* the source row that the last output row came from, if it had just one */
  int64_t furthest;    /* the end of the inside columns' taps */
  bool covered;        /* whether no column has weight outside the image */
  int from, to;        /* the columns whose taps are all inside */
  bool near;           /* whether those are close enough to shuffle from a window */
  int64_t held[WEFT_MOST_TAPS]; /* the source row in each of the job's rows */
} strip;

static bool vector_is_inside(const weft_job *job, const weft_layer *layer, const int32_t *whole) {
  const int32_t last = whole[job->stages->lanes - 1];
  const int64_t low = weft_min(whole[0], last) - (job->taps == 4);
  const int64_t high = weft_max(whole[0], last) + job->taps / 2;
  return layer->packed && low >= 0 && high < layer->batch->width;
}

/* With two taps, an edge border is the outermost pair with all of its weight on one. */
static void clamp_columns(weft_taps *x, int count, int32_t last) {
  for (int i = 0; i < count; i++) {
    const int32_t whole = x->whole[i];
    x->part[i] = whole < 0 ? 0 : whole >= last ? 1 : x->part[i];
    x->whole[i] = whole < 0 ? 0 : whole >= last ? last - 1 : whole;
  }
}

/* Whether the offsets of every `lanes` inside columns rise, and by no more than `bytes`. */
static bool within(const weft_taps *x, const strip *s, int lanes, int64_t bytes) {
  for (int at = s->from; at < s->to; at += lanes) {
    const int32_t span = x->offsets[0][at + lanes - 1] - x->offsets[0][at];
    if (span < 0 || span > bytes) return false;
  }
  return true;
}

static strip start_strip(weft_job *job, int index, int64_t left, int count) {
  const weft_layer *layer = &job->layers[index];
  weft_taps *x = &job->axes[index];
  const int lanes = job->stages->window_lanes;
  for (int at = 0; at < count; at += WEFT_TILE_WIDTH) {
    weft_landing landing;
    landing.tile =
        (weft_rect){left + at, job->run->args.window.y, weft_min(count - at, WEFT_TILE_WIDTH), 1};
    weft_land_tile(job, layer, false, &landing);
    weft_locate_tile(job, layer, &landing, x, &job->unused_axis, at);
  }
  const int rim = job->taps == 4;
  const int64_t low = weft_min(x->whole[0], x->whole[count - 1]),
                high = weft_max(x->whole[0], x->whole[count - 1]);
  if (job->taps == 2 && layer->border == WEFT_EDGE && layer->batch->width > 1)
    clamp_columns(x, count, (int32_t)layer->batch->width - 1);
  job->filtering->fold(x, count, layer->border, (int32_t)layer->batch->width,
                       (int32_t)layer->batch->pixel);
  strip s = {.covered = low >= rim && high + job->taps / 2 < layer->batch->width,
             .step = layer->matrix[4] / layer->matrix[8],
             .origin = layer->matrix[5] / layer->matrix[8]};
  const int step = job->stages->lanes;
  while (s.from < count && !vector_is_inside(job, layer, x->whole + s.from)) s.from += step;
  for (s.to = s.from; s.to < count && vector_is_inside(job, layer, x->whole + s.to);) s.to += step;
  if (s.from < s.to) {
    s.furthest =
        weft_max(x->offsets[0][s.from], x->offsets[0][s.to - 1]) + job->taps * layer->batch->pixel;
  }
  const int64_t run = (job->taps * layer->batch->pixel + 3) / 4 * 4;
  x->split = !within(x, &s, lanes, job->stages->window - 4);
  s.near = job->cell_bytes == 1 &&
           (!x->split || (job->stages->split_window &&
                          within(x, &s, lanes / 2, job->stages->split_window - run)));
  return s;
}

static void fill_row(const weft_job *job, const struct weft_group_read *read, int count,
                     weft_samples *out) {
  for (int slot = read->slot; slot < read->slot + read->read.channels; slot++)
    weft_fill_samples(out[slot], count, job->group.value[slot]);
}

/* `row` is an offset in the source, and `ahead` is from there to a row that will soon be needed. */
static void filter_row(weft_job *job, const struct weft_group_read *whole, const strip *s,
                       int64_t row, int32_t ahead, int count, weft_samples *out) {
  const weft_taps *x = &job->axes[whole->layer];
  weft_read read = whole->read;
  read.base += row;
  read.ahead = ahead;
  read.last = (int32_t)weft_min(read.last - row, INT32_MAX);
  /* The faster the stage, the further it reads past its taps, which the source's last row forbids.
   */
  const int to = s->furthest <= read.last ? s->to : s->from;
  const bool near = s->near && s->furthest + 2 * (int64_t)job->stages->window <= read.last;
  if (s->from < to) {
    (near ? job->filter->near_row : job->filter->packed_row)[read.channels - 1](
        &read, x, NULL, s->from, to, out + whole->slot);
  }
  if (s->from == 0 && to == count) return;
  struct weft_group_read rim = *whole;
  rim.read = read;
  weft_sample_folded(job, &rim, job->filter->folded_row, x, NULL, 0, s->from, out);
  weft_sample_folded(job, &rim, job->filter->folded_row, x, NULL, to, count, out);
}

/* The source rows under an output row. */
typedef struct under {
  int taps;
  int32_t first; /* before folding */
  float weights[WEFT_MOST_TAPS];
} under;

/* Which of the job's rows holds tap `k`. */
static int place_of(const weft_job *job, const under *u, int k) {
  return (u->first + k) & (job->taps - 1);
}

/* Finds the rows under output row `y`, and makes sure that they are filtered. */
static void hold_rows(under *u, weft_job *job, int index, strip *s, int64_t y, int count) {
  const weft_group *group = &job->group;
  const weft_batch *batch = job->layers[index].batch;
  const double position = s->origin + s->step * (double)y;
  float t, unused;
  const int32_t whole = weft_split_position(position, job->taps, &t);
  const int64_t gap = (int64_t)weft_split_position(position + s->step, job->taps, &unused) - whole;
  const int32_t ahead = weft_abs(gap) < batch->height ? (int32_t)((gap ? gap : 1) * batch->row) : 0;
  const float rest = 1 - t, both = t * rest;
  u->taps = t == 0 ? 1 : job->taps; /* on a row, the others weigh nothing */
  u->first = whole - (u->taps == 4);
  u->weights[0] = WEFT_CUBIC_FAR(both, rest);
  u->weights[1] = u->taps < 4 ? t : WEFT_CUBIC_NEAR(both, rest);
  u->weights[2] = WEFT_CUBIC_NEAR(both, t);
  u->weights[3] = WEFT_CUBIC_FAR(both, t);
  for (int k = 0; k < u->taps; k++) {
    const int place = place_of(job, u, k);
    const int64_t row = weft_fold(job->layers[index].border, u->first + k, batch->height);
    if (s->held[place] == row) continue;
    s->held[place] = row;
    for (int i = 0; i < group->read_count; i++) {
      if (group->reads[i].layer != index) continue;
      if (row < 0)
        fill_row(job, &group->reads[i], count, job->rows[place]);
      else
        filter_row(job, &group->reads[i], s, row * batch->row, ahead, count, job->rows[place]);
    }
  }
}

/* The later stages can blend two rows themselves. Four are blended into the job's samples. */
static void find_sources(weft_job *job, int index, const under *u, int count,
                         weft_source *sources) {
  for (int i = 0; i < job->group.read_count; i++) {
    const struct weft_group_read *read = &job->group.reads[i];
    const int slots = read->layer == index ? read->read.channels : 0;
    for (int slot = read->slot; slot < read->slot + slots; slot++) {
      const void *from[WEFT_MOST_TAPS] = {0};
      for (int k = 0; k < u->taps; k++) from[k] = job->rows[place_of(job, u, k)][slot];
      if (u->taps == 4)
        job->stages->blend[WEFT_F32](from, u->weights, 4, 0, count, (uint8_t *)job->samples[slot],
                                     0);
      else
        sources[slot] = (weft_source){from[0], from[u->taps - 1], u->weights[1]};
    }
  }
}

static void run_row(weft_job *job, strip *strips, int layers, int64_t y, const weft_rect *piece) {
  const int count = weft_grains(piece->width);
  under first;
  hold_rows(&first, job, 0, strips, y, count);
  const int64_t row =
      layers == 1 && first.taps == 1 ? strips->held[place_of(job, &first, 0)] : WEFT_NO_ROW;
  const bool again = row != WEFT_NO_ROW && row == strips->last_row && job->together;
  strips->last_row = row;
  if (again) {
    weft_repeat_row(job, &(weft_rect){piece->x, piece->y - 1, piece->width, 2});
    return;
  }
  if (layers == 1 && first.taps <= 2) {
    weft_put(job, piece, 0, job->rows[place_of(job, &first, 0)],
             first.taps == 2 ? job->rows[place_of(job, &first, 1)] : NULL, first.weights[1]);
    return;
  }
  weft_source sources[WEFT_SLOTS];
  weft_plain_sources(job, sources);
  find_sources(job, 0, &first, count, sources);
  if (layers == 3 && strips[0].covered && first.first >= 0 &&
      first.first + first.taps <= job->run->src.height)
    layers = 2;
  for (int index = 1; index < layers; index++) {
    under other;
    hold_rows(&other, job, index, &strips[index], y, count);
    find_sources(job, index, &other, count, sources);
  }
  if (layers > 1)
    job->stages->colour(sources, count, job->run->colours, layers == 3 ? job->group.value : NULL,
                        job->samples);
  weft_put(job, piece, 0, job->samples, NULL, 0);
}

void weft_warp_separable(weft_job *job, int64_t top, int64_t bottom) {
  const weft_warp_run *run = job->run;
  const weft_rect window = run->args.window;
  const bool yuv = job->layer_count > 1;
  const int layers = yuv ? 2 + (run->warp.border == WEFT_CONSTANT) : 1;
  for (weft_rect piece = {window.x, 0, 0, 1};
       weft_next_piece(&piece, window.x, window.x + window.width, WEFT_SPAN);) {
    strip strips[3];
    for (int index = 0; index < layers; index++)
      strips[index] = start_strip(job, index, piece.x, weft_grains(piece.width));
    for (int64_t first = 0; first < run->dst.channels; first += WEFT_SLOTS) {
      weft_choose_group(job, first);
      strips->last_row = WEFT_NO_ROW;
      for (int i = 0; i < layers * WEFT_MOST_TAPS; i++)
        strips[i / WEFT_MOST_TAPS].held[i % WEFT_MOST_TAPS] = WEFT_NO_ROW;
      for (int64_t y = top; y < bottom; y++) {
        piece.y = window.y + y;
        run_row(job, strips, layers, y, &piece);
      }
    }
  }
}
