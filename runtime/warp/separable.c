/* Warps that only scale and shift. Each strip of columns finds its taps once, filters each source
 * row that it needs once, and blends those rows. */
#include "warp.h"

#include <math.h>

#define NO_ROW INT64_MIN
#define VALUE_ROW INT64_MAX

/* One layer's part in a strip. */
typedef struct strip {
  int32_t ahead;                /* to the source row that the next output row will probably need */
  bool covered;                 /* whether no column has weight outside the image */
  int from, to;                 /* the columns whose taps are all inside */
  bool near;                    /* whether those are close enough to shuffle from a window */
  int64_t held[WEFT_MOST_TAPS]; /* the offset of the source row in each of the job's rows */
} strip;

static bool grain_is_inside(const weft_job *job, const weft_layer *layer, const int32_t *whole) {
  const int64_t low = weft_min(whole[0], whole[WEFT_GRAIN - 1]) - (job->taps == 4);
  const int64_t high = weft_max(whole[0], whole[WEFT_GRAIN - 1]) + job->taps / 2;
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

static strip start_strip(weft_job *job, int index, weft_rect columns) {
  const weft_layer *layer = &job->layers[index];
  weft_taps *x = &job->axes[index];
  const int count = weft_grains(columns.width), lanes = job->stages->window_lanes;
  for (int at = 0; at < count; at += WEFT_TILE_WIDTH) {
    const weft_rect tile = {columns.x + at, 0, weft_min(count - at, WEFT_TILE_WIDTH), 1};
    weft_landing landing;
    weft_land_tile(job, layer, tile, false, &landing);
    weft_locate_tile(job, layer, tile, &landing, x, &job->unused_axis, at);
  }
  const int rim = job->taps == 4;
  const int64_t low = weft_min(x->whole[0], x->whole[count - 1]),
                high = weft_max(x->whole[0], x->whole[count - 1]);
  if (job->taps == 2 && layer->border == WEFT_EDGE && layer->batch->width > 1)
    clamp_columns(x, count, (int32_t)layer->batch->width - 1);
  job->filtering->fold(x, count, layer->border, (int32_t)layer->batch->width,
                       (int32_t)layer->batch->pixel);
  const double step = layer->matrix[4] / layer->matrix[8],
               rows = step > 0 ? fmax(step + 0.5, 1) : fmin(step - 0.5, -1);
  strip s = {.covered = low >= rim && high + job->taps / 2 < layer->batch->width,
             .ahead = fabs(rows) < (double)layer->batch->height
                          ? (int32_t)((int64_t)rows * layer->batch->row)
                          : 0};
  while (s.from < count && !grain_is_inside(job, layer, x->whole + s.from)) s.from += WEFT_GRAIN;
  for (s.to = s.from; s.to < count && grain_is_inside(job, layer, x->whole + s.to);)
    s.to += WEFT_GRAIN;
  const int64_t run = (job->taps * layer->batch->pixel + 3) / 4 * 4;
  x->split = !within(x, &s, lanes, job->stages->window - 4);
  s.near = !x->split ||
           (job->stages->split_window && within(x, &s, lanes / 2, job->stages->split_window - run));
  return s;
}

static void filter_row(weft_job *job, const struct weft_group_read *whole, const strip *s,
                       int64_t row, int count, weft_samples *out) {
  if (row == VALUE_ROW) {
    for (int slot = whole->slot; slot < whole->slot + whole->read.channels; slot++) {
      const float value = job->group.value[slot];
      for (int i = 0; i < count; i++) out[slot][i] = value;
    }
    return;
  }
  const weft_taps *x = &job->axes[whole->layer];
  struct weft_group_read read = *whole;
  read.read.base += row;
  read.read.ahead = s->ahead;
  read.read.last = (int32_t)weft_min(read.read.last - row, INT32_MAX);
  /* The faster the stage, the further it reads past its taps, which the source's last row forbids.
   */
  const int64_t furthest = s->from == s->to
                               ? 0
                               : weft_max(x->offsets[0][s->from], x->offsets[0][s->to - 1]) +
                                     (int64_t)job->taps * read.read.pixel;
  const int to = furthest <= read.read.last ? s->to : s->from;
  const bool near = s->near && furthest + 2 * (int64_t)job->stages->window <= read.read.last;
  if (s->from) weft_sample_folded(job, &read, job->filter->folded_row, x, NULL, 0, s->from, out);
  if (to < count) weft_sample_folded(job, &read, job->filter->folded_row, x, NULL, to, count, out);
  if (s->from < to)
    (near ? job->filter->near_row : job->filter->packed_row)[read.read.channels - 1](
        &read.read, x, NULL, s->from, to, out + read.slot);
}

static int find_row(const int64_t *rows, int count, int64_t row) {
  int i = 0;
  while (i < count && rows[i] != row) i++;
  return i;
}

static double row_position(const weft_layer *layer, int64_t y) {
  return (layer->matrix[4] * (double)y + layer->matrix[5]) / layer->matrix[8];
}

/* Sets the rows under output row `y` and their weights. Returns how many there are. */
static int rows_under(const weft_job *job, const weft_layer *layer, int64_t y, int64_t *rows,
                      float *weights) {
  float t;
  const int64_t whole = weft_split_position(row_position(layer, y), job->taps, &t);
  const int taps = t == 0 ? 1 : job->taps; /* on a row, the others weigh nothing */
  for (int k = 0; k < taps; k++) {
    const int64_t folded = weft_fold(layer->border, whole + k - (taps == 4), layer->batch->height);
    rows[k] = folded < 0 ? VALUE_ROW : folded * layer->batch->row;
  }
  weights[0] = taps == 2 ? 1 - t : 1;
  weights[1] = taps == 2 ? t : 0;
  if (taps < 4) return taps;
  const float rest = 1 - t, cubic[] = {WEFT_CUBIC_FAR(t), WEFT_CUBIC_NEAR(t), WEFT_CUBIC_NEAR(rest),
                                       WEFT_CUBIC_FAR(rest)};
  memcpy(weights, cubic, sizeof cubic);
  return taps;
}

/* Makes sure that the rows under output row `y` are filtered, and sets where they are held. */
static int hold_rows(weft_job *job, int index, strip *s, int64_t y, int count, int *places,
                     float *weights) {
  const weft_group *group = &job->group;
  int64_t rows[WEFT_MOST_TAPS];
  const int taps = rows_under(job, &job->layers[index], y, rows, weights);
  for (int k = 0; k < taps; k++) {
    if ((places[k] = find_row(s->held, job->taps, rows[k])) < job->taps) continue;
    for (places[k] = 0; find_row(rows, taps, s->held[places[k]]) < taps;) places[k]++;
    s->held[places[k]] = rows[k];
    for (int i = 0; i < group->read_count; i++) {
      if (group->reads[i].layer == index)
        filter_row(job, &group->reads[i], s, rows[k], count, job->rows[places[k]]);
    }
  }
  return taps;
}

/* The later stages can blend two rows themselves. Four are blended into the job's samples. */
static void find_sources(weft_job *job, int index, int taps, const int *places,
                         const float *weights, int count, weft_source *sources) {
  for (int i = 0; i < job->group.read_count; i++) {
    const struct weft_group_read *read = &job->group.reads[i];
    for (int slot = read->slot; read->layer == index && slot < read->slot + read->read.channels;
         slot++) {
      const float *from[WEFT_MOST_TAPS];
      for (int k = 0; k < taps; k++) from[k] = job->rows[places[k]][slot];
      if (taps == 4)
        job->stages->blend(from, weights, count, job->samples[slot]);
      else
        sources[slot] = (weft_source){from[0], from[taps - 1], weights[1]};
    }
  }
}

static bool row_is_inside(const weft_job *job, int64_t y) {
  const double v = row_position(&job->layers[0], y), rim = job->taps == 4;
  return v >= rim && v <= (double)job->run->src.height - 1 - rim;
}

static void run_row(weft_job *job, strip *strips, int layers, int64_t y, weft_rect piece) {
  const int count = weft_grains(piece.width);
  weft_source sources[WEFT_SLOTS];
  weft_plain_sources(job, sources);
  if (layers == 3 && strips[0].covered && row_is_inside(job, y)) layers = 2;
  for (int index = 0; index < layers; index++) {
    int places[WEFT_MOST_TAPS] = {0};
    float weights[WEFT_MOST_TAPS] = {0};
    const int taps = hold_rows(job, index, &strips[index], y, count, places, weights);
    if (layers == 1 && taps <= 2) {
      weft_put_row(job, piece, job->rows[places[0]], taps == 2 ? job->rows[places[1]] : NULL,
                   weights[1]);
      return;
    }
    find_sources(job, index, taps, places, weights, count, sources);
  }
  if (layers > 1)
    job->stages->colour(sources, count, job->run->colours, layers == 3 ? job->group.value : NULL,
                        job->samples);
  weft_put_row(job, piece, job->samples, NULL, 0);
}

static bool is_bar(const weft_job *job, int64_t y) {
  const double v = row_position(&job->layers[0], y);
  return job->run->warp.border == WEFT_CONSTANT && (v < -2 || v > (double)job->run->src.height + 1);
}

void weft_warp_separable(weft_job *job, int64_t top, int64_t bottom) {
  const weft_warp_run *run = job->run;
  const weft_rect window = run->args.window;
  const int64_t first_row = top, end_row = bottom;
  while (top < bottom && is_bar(job, top)) top++;
  while (top < bottom && is_bar(job, bottom - 1)) bottom--;
  weft_put_value(job, (weft_rect){window.x, window.y + first_row, window.width, top - first_row});
  weft_put_value(job, (weft_rect){window.x, window.y + bottom, window.width, end_row - bottom});
  const bool yuv = job->layer_count > 1;
  const int layers = yuv ? 2 + (run->warp.border == WEFT_CONSTANT) : 1;
  for (weft_rect columns = {0}; weft_next_piece(&columns, 0, window.width, WEFT_SPAN);) {
    strip strips[3];
    for (int index = 0; index < layers; index++) strips[index] = start_strip(job, index, columns);
    for (int64_t first = 0; first < run->dst.channels; first += WEFT_SLOTS) {
      weft_choose_group(job, first);
      for (int i = 0; i < layers * WEFT_MOST_TAPS; i++)
        strips[i / WEFT_MOST_TAPS].held[i % WEFT_MOST_TAPS] = NO_ROW;
      for (int64_t y = top; y < bottom; y++)
        run_row(job, strips, layers, y,
                (weft_rect){window.x + columns.x, window.y + y, columns.width, 1});
    }
  }
}
