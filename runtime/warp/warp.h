/* A warp from the inside. A run is checked once, and then each output is a job. */
#ifndef WEFT_WARP_WARP_H
#define WEFT_WARP_WARP_H

#include "../plan.h"
#include <weft/stages.h>
#include <weft/warp.h>

extern const char *const weft_interpolation_names[], *const weft_format_names[],
                                                         *const weft_yuv_names[];

/* Reads a printed signature into a checked warp. */
weft_status weft_parse_warp(const char *text, weft_warp *warp, weft_error *error);
weft_status weft_check_warp(const weft_warp *warp, weft_error *error);
weft_status weft_check_warp_lists(const weft_warp *warp, const weft_warp_args *args,
                                  weft_error *error);
weft_status weft_check_warp_batch(const weft_warp_args *args, weft_error *error);
void weft_sign_warp(const weft_warp *warp, weft_signature *signature);
weft_warp weft_warp_of(const int64_t *n); /* from the numbers of its signature */

/* The channels of a sample: those of the source, or R, G and B. */
static inline int64_t weft_sample_channels(const weft_warp *warp) {
  return warp->format == WEFT_PLAIN ? warp->src.channels : 3;
}

static inline float weft_number(weft_numbers numbers, int64_t channel, float fallback) {
  return numbers.count ? numbers.at[numbers.count > 1 ? channel : 0] : fallback;
}

/* A batch of images with its strides spelt out. */
typedef struct weft_batch {
  int64_t height, width, channels;
  int64_t image, row, pixel, channel; /* strides */
  weft_range range;
} weft_batch;

typedef struct weft_warp_run {
  weft_warp warp;
  weft_warp_args args; /* with its counts and window filled in */
  weft_batch src, chroma, dst;
  float colours[8]; /* as weft_colour_fn takes them */
} weft_warp_run;

/* Checks everything about a run but its pointers to images. */
weft_status weft_prepare_warp(weft_warp_run *run, const weft_warp *warp, const weft_warp_args *args,
                              weft_error *error);
weft_status weft_check_warp_pointers(const weft_warp_run *run, weft_error *error);

static inline int64_t weft_image_of(const weft_warp_args *args, int64_t output) {
  return args->index ? args->index[output] : args->images > 1 ? output : 0;
}

/* A plane, or planes of one size, that a job samples through its own matrix. A YUV job has luma,
 * chroma, and coverage: an image of 255 whose border is 0. */
typedef struct weft_layer {
  double matrix[9];
  const uint8_t *base;
  const weft_batch *batch;
  weft_border border;
  int64_t readable;     /* bytes from `base` to the end of the tensor */
  int64_t last_channel; /* the highest offset at which a read starts */
  bool packed;          /* whether a row's taps lie side by side */
} weft_layer;

/* Up to four output channels, and the reads that fill their slots. */
typedef struct weft_group {
  int64_t first;
  int count, slot_count, read_count;
  int slots[WEFT_SLOTS];
  float scale[WEFT_SLOTS], bias[WEFT_SLOTS];
  float value[WEFT_SLOTS]; /* by slot, as a sample */
  struct weft_group_read {
    weft_read read;
    int layer, slot;
  } reads[WEFT_SLOTS];
} weft_group;

/* Which pixels of a tile are written: all, a span in each row, or those that the first axis does
 * not mark as untouched. */
typedef enum weft_mask { WEFT_NO_MASK, WEFT_SPANS, WEFT_MARKS } weft_mask;

typedef struct weft_job {
  const weft_warp_run *run;
  const weft_warp_stages *stages;
  const struct weft_interpolation_stages *filtering;
  const weft_filter_stages *filter;
  weft_fused_fn *deep, *const *quads; /* if the run suits those stages */
  bool as_it_is;                      /* whether the store would change no sample */
  bool octets;                        /* whether the run suits those stages */
  int line; /* channels in a line: all, 1 if each has a plane, or 0 if rows are not lines */
  int taps, cell_bytes, layer_count;
  int together;         /* channels in one store, or 0 if the output's strides suit none */
  int64_t stored_bytes; /* of a pixel, in one store */
  weft_mask mask;
  weft_spans spans;
  weft_layer layers[3];
  weft_batch coverage;
  weft_group group;
  uint8_t *dst;
  uint8_t tiny[2][8]; /* padded copies of tensors that are shorter than one read */

  union {
    weft_taps axes[3]; /* x and y of a tile, or x for each layer of a resize */
    weft_lines lines;
  };
  _Alignas(64) weft_samples samples[WEFT_SLOTS];
  union {
    struct {
      weft_samples spare[WEFT_SLOTS];                      /* for output that is diverted */
      uint8_t copy[3 * WEFT_SLOTS * sizeof(weft_samples)]; /* of a small source, for tiles */
    };
    struct {
      weft_samples spare_row;                        /* all that a resize needs of that */
      weft_samples rows[WEFT_MOST_TAPS][WEFT_SLOTS]; /* filtered, in a resize */
    };
    weft_taps unused_axis; /* takes the y of its columns, before there are any rows */
  };
} weft_job;

/* Points the job at an output, with the first group of channels chosen. */
void weft_start_job(weft_job *job, int64_t output);
void weft_choose_group(weft_job *job, int64_t first);

/* Runs a folded stage over one of the group's reads, a word of channels at a time. */
void weft_sample_folded(const weft_job *job, const struct weft_group_read *read,
                        weft_sample_fn *stage, const weft_taps *x, const weft_taps *y, int from,
                        int to, weft_samples *out);

int weft_channels_per_store(const weft_job *job);

/* The write that starts at one of the group's channels. */
void weft_write_at(const weft_job *job, int64_t x, int64_t y, int channel, weft_write *write);

/* Stages write whole grains of adjacent pixels, which the output cannot always take. */
static inline bool weft_diverts(const weft_job *job, int64_t width) {
  return !job->together || job->mask || width % WEFT_GRAIN;
}

/* These go around a stage's write. Opening may divert it to the spare buffer, in rows of `pitch`
 * pixels, and closing then copies what the output wants of that. */
void weft_open_write(weft_job *job, const weft_rect *tile, int channel, int pitch,
                     weft_write *write);
void weft_close_write(const weft_job *job, const weft_rect *tile, int channel,
                      const weft_write *write);

/* Stores the group from `samples`, whose rows are `pitch` apart. A pitch of 0 is for one row, which
 * is blended with `share` of `below` if that is not NULL. */
void weft_put(weft_job *job, const weft_rect *tile, int pitch, weft_samples *samples,
              weft_samples *below, float share);

/* Copies the group's first row in `piece` to the others. The job must store channels `together`. */
void weft_repeat_row(const weft_job *job, const weft_rect *piece);

/* Stores the value in all channels. */
void weft_put_value(weft_job *job, int64_t x, int64_t y, int64_t width, int64_t height);

/* `count` is a whole number of grains. */
void weft_fill_samples(float *samples, int count, float value);

/* The next piece of columns `*x` up to `end`, which began at `start`. It is a whole number of
 * grains, if need be by reaching back over the last piece. Only a range under one grain stays
 * ragged. */
bool weft_next_piece(weft_rect *piece, int64_t start, int64_t end, int64_t most);

static inline int weft_grains(int64_t width) {
  return (int)((width + WEFT_GRAIN - 1) & -(int64_t)WEFT_GRAIN);
}

/* Where a tile's taps lie. A wild tile is near the horizon or far away, and has no frame. */
typedef enum weft_landing_kind {
  WEFT_INSIDE,
  WEFT_ASTRIDE,
  WEFT_OUTSIDE,
  WEFT_WILD
} weft_landing_kind;

/* A tile as one layer sees it. */
typedef struct weft_landing {
  weft_rect tile; /* in the output */
  weft_landing_kind kind;
  bool packed; /* whether it can be aimed, for the packed stages */
  weft_frame frame;
} weft_landing;

/* Fills in a landing from its tile. Only one that may be `aimed` is given a frame that clamps, or
 * is moved from a copy of an image that repeats. */
void weft_land_tile(const weft_job *job, const weft_layer *layer, bool aimed,
                    weft_landing *landing);

/* Sets whole and part positions from index `at`, by the frame or, in a wild tile, one by one. */
void weft_locate_tile(const weft_job *job, const weft_layer *layer, const weft_landing *landing,
                      weft_taps *x, weft_taps *y, int at);

/* The group's samples as they stand, for the colour stage. */
static inline void weft_plain_sources(const weft_job *job, weft_source *sources) {
  for (int c = 0; c < WEFT_SLOTS; c++)
    sources[c] = (weft_source){job->samples[c], job->samples[c], 0};
}

/* Splits a position, as the stages would. */
int32_t weft_split_position(double position, int taps, float *part);

/* Each of these warps the window's rows from `top` up to `bottom`. */
void weft_warp_tiles(weft_job *job, int64_t top, int64_t bottom);
void weft_warp_separable(weft_job *job, int64_t top, int64_t bottom);

/* The same for a resize, if it suits the stages for lines. If not, the rows may be partly written.
 */
bool weft_warp_lines(weft_job *job, int64_t top, int64_t bottom);

#endif
