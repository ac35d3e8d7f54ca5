/* Moves on a CPU device: each work-item runs wide vectors along a line, with no local memory. */
#include "launch.h"

enum {
  TASK_BYTES = 64 << 10, /* what a work-item should write */
  CACHE_LINE = 64,
  SQUARE_BYTES = 32,     /* in a row of a transposed square; wider rows straddle more cache lines */
  SPAN = 256,            /* the least bytes of a row that one work-item transposes */
  BAND_ELEMENTS = 128,   /* rows in a band, where elements move one by one */
  LARGE_BYTES = 8 << 20, /* with its source, such an output outgrows most caches */
  LARGE_SPAN = 1024,
  LARGE_BAND = 32,
  MOST_SPAN = 1 << 16,
  MOST_LANES = 16,
  ZIP_STRIDE = 8, /* words; compilers turn no longer strides into shuffles */
  ZIP_BLOCK = 32,
  ZIP_LEAST = 16 /* positions */
};

/* Moves axis `k` to the end. */
static void sink_axis(weft_move *move, int k) {
  const weft_axis axis = move->axes[k];
  memmove(move->axes + k, move->axes + k + 1, (size_t)(move->rank - 1 - k) * sizeof axis);
  move->axes[move->rank - 1] = axis;
}

/* Shares the work out along axis `line`, in multiples of `grain` positions. */
static void launch_lines(weft_launch *launch, const char *const *parts, const weft_move *move,
                         int64_t word, int line, int64_t position_bytes, int64_t grain,
                         const weft_device_knobs *knobs) {
  const int64_t total = weft_total(&move->axes[line]);
  int64_t rows = 1;
  for (int k = 0; k < line; k++) rows *= weft_total(&move->axes[k]);
  const int64_t task = weft_within(knobs->task, CACHE_LINE, INT32_MAX, TASK_BYTES);
  const int64_t piece = weft_ceil_div(task, position_bytes * grain) * grain;
  const int64_t pieces = weft_max(total / piece, 1), rows_each = weft_max(piece / total, 1);
  weft_start_launch(launch, parts, weft_ceil_div(rows, rows_each) * pieces, 1);
  weft_define_axes(launch, move, word);
  weft_define(launch, "LINE", line);
  weft_define(launch, "ROWS", rows);
  weft_define(launch, "ROWS_EACH", rows_each);
  weft_define(launch, "PIECES", pieces);
  weft_define(launch, "PIECE", piece);
}

/* The block is every axis that lies within one step of `line`, on either side. */
static bool try_zip_along(weft_launch *launch, weft_move move, int64_t word, int line,
                          const weft_device_knobs *knobs) {
  static const char *const parts[] = {"index", "fold", "axes", "lines", "zip", NULL};
  const weft_axis along = move.axes[line];
  if (weft_padded(&along) || along.extent < ZIP_LEAST || !along.src ||
      weft_max(weft_abs(along.src), along.dst) > ZIP_STRIDE)
    return false;
  sink_axis(&move, line);
  int64_t block = 1;
  line = move.rank - 1;
  for (int k = 0; k < line;) {
    const weft_axis *axis = &move.axes[k];
    if (axis->dst < along.dst || (axis->src && weft_abs(axis->src) < weft_abs(along.src))) {
      block *= weft_total(axis);
      sink_axis(&move, k);
      line--;
    } else {
      k++;
    }
  }
  const bool copies = block == move.width && along.src == block && along.dst == block;
  if (block > ZIP_BLOCK || copies) return false;
  launch_lines(launch, parts, &move, word, line, block * word, CACHE_LINE, knobs);
  weft_define(launch, "BLOCK", block);
  return true;
}

static bool try_zip(weft_launch *launch, weft_move move, const weft_device_knobs *knobs) {
  if (move.width >= 16) return false;
  const int rank = move.rank;
  const int64_t word = weft_split_words(&move, 8);
  for (int k = rank - 1; k >= 0; k--) {
    if (try_zip_along(launch, move, word, k, knobs)) return true;
  }
  return false;
}

/* The side of a square that vectors can transpose, or 1. Three bytes travel in a lane of four, and
 * only eight at a time. */
static int64_t lanes_for(int64_t width, int64_t shortest, int64_t knob) {
  if (width == 3) return shortest < 8 ? 1 : 8;
  if (weft_alignment(width, 8) != width) return 1;
  int64_t lanes = weft_within(knob, 1, CACHE_LINE / width, SQUARE_BYTES / width);
  while (lanes > weft_min(shortest, MOST_LANES)) lanes /= 2;
  return lanes < 4 ? 1 : lanes;
}

static int64_t nearness(const weft_axis *axis) {
  return axis->src ? weft_min(weft_abs(axis->src), axis->dst) : axis->dst;
}

/* Orders the first `count` axes so that the last steps least, on either side. Neighbouring rows
 * then share pages on both. */
static void order_rows(weft_move *move, int count) {
  for (int k = 1; k < count; k++) {
    const weft_axis axis = move->axes[k];
    int at = k;
    for (; at && nearness(&move->axes[at - 1]) < nearness(&axis); at--)
      move->axes[at] = move->axes[at - 1];
    move->axes[at] = axis;
  }
}

static bool try_transpose(weft_launch *launch, weft_move move, const weft_device_knobs *knobs) {
  static const char *const parts[] = {"index", "fold", "axes", "lines", "bytes", "transpose", NULL};
  static const char *const lane_types[] = {
      [1] = "uchar", [2] = "ushort", [3] = "uint", [4] = "uint", [8] = "ulong"};
  const int64_t width = move.width;
  int across = -1;
  for (int k = 0; k < move.rank; k++) {
    if (weft_padded(&move.axes[k])) return false;
    if (k < move.rank - 1 && move.axes[k].src == width) across = k;
  }
  if (across < 0 || width >= CACHE_LINE) return false;
  const weft_axis down = move.axes[move.rank - 1];
  if (down.dst != width || !down.src) return false;
  const int64_t columns = move.axes[across].extent, shortest = weft_min(down.extent, columns);
  const int64_t lanes = lanes_for(width, shortest, knobs->lanes);
  /* Work is shared out along the longer of the two. */
  const int line = move.rank - 2;
  sink_axis(&move, across);
  if (columns >= down.extent) sink_axis(&move, line);
  order_rows(&move, line);
  /* Beyond the cache, a block is prefetched, and is wider so that each page gives more to it. */
  const bool ahead = knobs->ahead ? knobs->ahead > 0 : weft_bytes_written(&move) >= LARGE_BYTES;
  const int64_t span = weft_within(knobs->span, 1, MOST_SPAN, ahead ? LARGE_SPAN : SPAN);
  const int64_t line_rows = CACHE_LINE / weft_alignment(width, 8);
  const int64_t own_band = lanes == 1 ? BAND_ELEMENTS : weft_max(line_rows, ahead ? LARGE_BAND : 1);
  const int64_t band = weft_within(knobs->band, lanes, MOST_SPAN, own_band);
  launch_lines(launch, parts, &move, 1, line, shortest * width,
               weft_ceil_div(span, width * lanes) * lanes, knobs);
  weft_define(launch, "ACROSS", line + (columns < down.extent));
  weft_define(launch, "DOWN", line + (columns >= down.extent));
  weft_define(launch, "BAND", down.extent < 2 * band ? down.extent : band);
  weft_define(launch, "LANES", lanes);
  weft_define(launch, "AHEAD", ahead);
  weft_define(launch, "SIDE", lanes * width > 16 ? lanes / 2 : lanes);
  if (lanes > 1) weft_define_word(launch, "LANE", lane_types[width]);
  return true;
}

void weft_launch_cpu_move(weft_launch *launch, const weft_move *move,
                          const weft_device_knobs *knobs) {
  static const char *const parts[] = {"index", "fold", "axes", "lines", "bytes", "rows", NULL};
  if (try_zip(launch, *move, knobs) || try_transpose(launch, *move, knobs)) return;
  weft_move rows = *move;
  if (!rows.rank || rows.width > TASK_BYTES) {
    weft_add_axis(&rows, rows.width, 1, 1);
    rows.width = 1;
  }
  launch_lines(launch, parts, &rows, 1, rows.rank - 1, rows.width,
               weft_ceil_div(CACHE_LINE, rows.width), knobs);
}
