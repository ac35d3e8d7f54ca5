/* Moves on a GPU: a tile through local memory where the two sides run along different axes, and a
 * gather for all else. */
#include "launch.h"

enum {
  GROUP = 256,
  ENOUGH_GROUPS = 512, /* to occupy a large GPU */
  MOST_TURNS = 8,
  IN_FLIGHT = 32,   /* bytes that a work-item should load before it waits */
  SEGMENT = 128,    /* bytes that neighbouring work-items should touch together */
  MOST_FETCHED = 4, /* words of a pack that come one by one; more would not coalesce */
  TILE_BYTES = 8192,
  MOST_TILE_BYTES = 16384, /* with its gaps, within the 32 KiB that every device has */
  BANK = 4                 /* bytes */
};

/* The axes as one side meets them, slowest first, and how far a tile runs along each. */
typedef struct side {
  int64_t order[WEFT_MAX_AXES + 1], stride[WEFT_MAX_AXES + 1];
  int rank;
  const weft_axis *axes;
  int64_t *steps;
} side;

/* An axis that repeats the source counts as its slowest. */
static uint64_t slowness(int64_t stride) {
  return (uint64_t)weft_abs(stride) - 1;
}

static side side_of(const weft_move *move, int64_t *steps, bool source) {
  side s = {.rank = move->rank, .axes = move->axes};
  s.steps = steps;
  for (int k = 0; k < move->rank; k++) {
    s.stride[k] = source ? move->axes[k].src : move->axes[k].dst;
    int at = k;
    for (; source && at && slowness(s.stride[s.order[at - 1]]) < slowness(s.stride[k]); at--)
      s.order[at] = s.order[at - 1];
    s.order[at] = k;
  }
  return s;
}

/* Lengthens the tile along a side's fastest axes until they hold `words`. */
static void cover(const side *s, int64_t words) {
  for (int j = s->rank - 1; j >= 0 && words > 1; j--) {
    const int64_t k = s->order[j], extent = s->axes[k].extent;
    int64_t step = 1;
    while (step < words) step *= 2;
    s->steps[k] = weft_max(s->steps[k], weft_min(step, extent));
    if (s->steps[k] < extent) return;
    words = weft_ceil_div(words, extent);
  }
}

/* The words of a tile that lie side by side, and in `*pack` how many of them, up to its value, can
 * always move as one aligned piece. */
static int64_t dense_run(const side *s, bool crosses_borders, int64_t *pack) {
  int64_t run = 1, breaks = 0;
  bool dense = true;
  for (int j = s->rank - 1; j >= 0; j--) {
    const int64_t k = s->order[j], total = weft_total(&s->axes[k]);
    dense &= s->stride[k] == run && (crosses_borders || !weft_padded(&s->axes[k]));
    if (!dense) {
      breaks |= s->stride[k];
      continue;
    }
    if (s->steps[k] < total) dense = false, breaks |= run * total;
    run *= s->steps[k];
  }
  *pack = weft_alignment(run | breaks, *pack);
  return run;
}

static int64_t product(const int64_t *numbers, int count) {
  int64_t all = 1;
  for (int k = 0; k < count; k++) all *= numbers[k];
  return all;
}

static void launch_gather(weft_launch *launch, const weft_move *move, int64_t word, int64_t group,
                          int64_t align, const weft_device_knobs *knobs) {
  static const char *const parts[] = {"index", "fold", "axes", "gather", NULL};
  int64_t totals[WEFT_MAX_AXES + 1];
  for (int k = 0; k < move->rank; k++) totals[k] = weft_total(&move->axes[k]);
  side s = side_of(move, totals, false);
  const int64_t words = product(totals, move->rank);
  int64_t pack = align / word, loaded = pack;
  /* A dense destination may end within a pack. */
  const bool dense = dense_run(&s, true, &pack) == words;
  if (dense && words >= align / word) pack = align / word;
  for (int k = 0; k < move->rank; k++) s.stride[k] = move->axes[k].src;
  dense_run(&s, false, &loaded);
  loaded = weft_min(loaded, pack);
  pack = loaded * word >= BANK && loaded > 1 ? loaded : weft_min(pack, MOST_FETCHED);
  int inner = move->rank - 1;
  while (product(totals + inner, move->rank - inner) < pack) inner--;
  const int64_t wanted =
      weft_min(IN_FLIGHT / (pack * word), words / (ENOUGH_GROUPS * group * pack));
  const int64_t turns =
      weft_within(knobs->turns, 1, MOST_TURNS, weft_max(weft_min(wanted, MOST_TURNS), 1));
  weft_start_launch(launch, parts, weft_ceil_div(words, group * turns * pack), group);
  launch->align = pack * word;
  weft_define_axes(launch, move, word);
  weft_define(launch, "WORDS", words);
  weft_define(launch, "DENSE", dense);
  weft_define(launch, "TURNS", turns);
  weft_define(launch, "PACK", pack);
  weft_define_type(launch, "PACK_TYPE", pack * word);
  weft_define(launch, "LOADS_PACKS", loaded >= pack);
  weft_define(launch, "INNER", inner);
  weft_define(launch, "ROW", product(totals + inner, move->rank - inner));
}

/* Lengthens the two sides' runs in turn, for as long as the tile fits. */
static void grow_tile(const side *src, const side *dst, int64_t most) {
  int64_t kept[WEFT_MAX_AXES + 1];
  for (int64_t words = 2; words <= most; words *= 2) {
    for (int turn = 0; turn < 2; turn++) {
      memcpy(kept, src->steps, sizeof kept);
      cover(turn ? src : dst, words);
      if (product(src->steps, src->rank) > most) memcpy(src->steps, kept, sizeof kept);
    }
  }
}

static void launch_tile(weft_launch *launch, const weft_move *move, int64_t word, int64_t group,
                        int64_t align, const weft_device_knobs *knobs) {
  static const char *const parts[] = {"index", "fold", "axes", "tile", NULL};
  int64_t steps[WEFT_MAX_AXES + 1], slots[WEFT_MAX_AXES + 1], tile = 1, tiles = 1;
  for (int k = 0; k < WEFT_COUNT(steps); k++) steps[k] = 1;
  const side src = side_of(move, steps, true), dst = side_of(move, steps, false);
  grow_tile(&src, &dst, weft_within(knobs->tile, SEGMENT, MOST_TILE_BYTES, TILE_BYTES) / word);
  for (int j = move->rank - 1; j >= 0; j--) {
    const int64_t k = src.order[j];
    slots[k] = tile;
    tile *= steps[k];
    tiles *= weft_ceil_div(move->axes[k].extent, steps[k]);
  }
  int64_t load = align / word, store = weft_min(load, MOST_FETCHED);
  const int64_t run = dense_run(&src, false, &load);
  dense_run(&dst, false, &store);
  /* Neighbouring work-items read local memory `apart`, and an odd number of banks needs no gap. */
  const int64_t bank = weft_max(BANK / word, 1);
  const bool rows = run < tile && run * word >= SEGMENT / 2;
  const int64_t pitch = rows ? run * (word < BANK ? store : 1) : SEGMENT / word;
  const int64_t apart = rows ? pitch : run < tile ? run : slots[move->rank - 1];
  weft_start_launch(launch, parts, tiles, group);
  launch->align = weft_max(load, store) * word;
  weft_define_axes(launch, move, word);
  weft_define_list(launch, "STEPS", steps, move->rank);
  weft_define_list(launch, "SLOTS", slots, move->rank);
  weft_define_list(launch, "ORDER", src.order, move->rank);
  weft_define(launch, "TILE", tile);
  weft_define(launch, "PITCH", pitch);
  weft_define(launch, "GAP", apart / bank % 2 ? 0 : bank);
  weft_define(launch, "PIECE", weft_min(load, bank));
  weft_define_type(launch, "PIECE_TYPE", weft_min(load, bank) * word);
  weft_define(launch, "LOAD", load);
  weft_define_type(launch, "LOAD_TYPE", load * word);
  weft_define(launch, "STORE", store);
  weft_define_type(launch, "STORE_TYPE", store * word);
}

/* Whether writing in order would read less than a segment at a time, though more lies close by. */
static bool scatters_reads(const weft_move *move) {
  if (!move->rank || move->width >= SEGMENT) return false;
  const int64_t inner = weft_abs(move->axes[move->rank - 1].src);
  bool closer = false;
  for (int k = 0; k < move->rank; k++) {
    if (weft_padded(&move->axes[k])) return false;
    closer |= move->axes[k].src && weft_abs(move->axes[k].src) < inner;
  }
  return closer;
}

void weft_launch_gpu_move(weft_launch *launch, const weft_move *move, weft_device_traits device,
                          int64_t align) {
  weft_move words = *move;
  const int64_t word = weft_split_words(&words, weft_min(align, 8));
  const int64_t group =
      weft_within(device.knobs.group, 1, device.group, weft_min(device.group, GROUP));
  const bool tiled = scatters_reads(move) && device.knobs.local >= 0;
  (tiled ? launch_tile : launch_gather)(launch, &words, word, group, align, &device.knobs);
}
