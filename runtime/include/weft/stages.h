/* The contract between the warp driver and generated stages. Programs do not include this.
 *
 * Stages pass up to WEFT_SPAN pixels through arrays, in multiples of WEFT_GRAIN: first positions,
 * then samples as one plane of floats for each channel, then the store. */
#ifndef WEFT_STAGES_H
#define WEFT_STAGES_H

#include <weft/kernel.h>
#include <weft/warp.h>

enum {
  WEFT_SPAN = 1024,
  WEFT_GRAIN = 16,
  WEFT_TILE_WIDTH = 128,
  WEFT_STRETCH = 2 * WEFT_TILE_WIDTH, /* the most columns that share a frame */
  WEFT_TILE_ROWS = WEFT_SPAN / WEFT_TILE_WIDTH,
  WEFT_ROOM = WEFT_SPAN + 3 * WEFT_GRAIN, /* arrays a page apart would share cache sets */
  WEFT_SLOTS = 4,                         /* channels at a time */
  WEFT_MOST_TAPS = 4,                     /* on an axis */
  WEFT_ALL_TAPS = 15,                     /* a bit for each */
  WEFT_UNTOUCHED = 16,                    /* a transparent pixel */
  WEFT_PAIR_BITS = 14                     /* of the weights on a pair of bytes */
};

/* How samples are stored. Signed bytes are read as unsigned ones, 128 higher. */
typedef enum weft_cell { WEFT_CELL_F32, WEFT_CELL_F16, WEFT_CELL_BYTE, WEFT_CELLS } weft_cell;

/* How far rounding in the stages may move a position, in a tile that is not stretched far. */
#define WEFT_SLACK 0.01F

/* How far outside the image a transparent border starts. */
#define WEFT_GRACE 0x1p-8F

/* A tile's positions, as small offsets from a whole pixel. At column i and row j, each axis is at
 * origin + (terms[0] + terms[1] i + terms[2] j) / (w[0] i + w[1] j + w[2]). A tile has up to 8
 * rows. */
typedef struct weft_frame {
  float terms[2][3], w[3];
  int32_t origin[2];
  int width, rows;   /* the width is in whole grains */
  float last_column; /* those after it repeat it */

  /* For aiming. */
  bool clamps; /* whether positions must be brought inside, as `border` says */
  weft_border border;
  float low[2], high[2]; /* the image's first and last pixels, as offsets */
  float slopes[2];       /* the most that each axis moves from one column to the next */
  int64_t room; /* readable bytes after the last row and column of any first tap, for patches */
} weft_frame;

/* Positions on one axis. */
typedef struct weft_taps {
  _Alignas(64) int32_t whole[WEFT_ROOM];
  float part[WEFT_ROOM];
  int32_t outside[WEFT_ROOM];                 /* bit k: tap k takes the value */
  int32_t offsets[WEFT_MOST_TAPS][WEFT_ROOM]; /* in bytes, after folding */
  int patch_rows; /* the rows that a patch's first taps may lie on, or 0 to gather */
  bool octets;    /* whether those stages took the tile */
  bool covers;    /* whether the other axis has the share of each pixel's weight that was inside */
  bool marked;    /* whether `outside` may have a tap, on either axis */
  bool split;     /* whether a near row needs two windows */
} weft_taps;

typedef float weft_samples[WEFT_ROOM];

/* Neighbouring channels of a source plane. */
typedef struct weft_read {
  const uint8_t *base;
  int32_t pixel, row; /* strides */
  int32_t last;       /* the highest offset at which four bytes can be read */
  int channels;
  int32_t ahead; /* to the same place in the tile or row that comes next, for prefetching */
  uint32_t flip; /* turns signed bytes into unsigned ones */
  uint8_t value[4 * WEFT_SLOTS]; /* the constant, as the source would store it */
} weft_read;

/* Neighbouring channels of the output. */
typedef struct weft_write {
  uint8_t *base;
  int64_t row;   /* stride */
  int64_t plane; /* between channels, for a fused kernel whose output is planar */
  const int *slots;
  const float *scale, *bias;
  weft_samples *below; /* if not NULL, a second row of samples to blend in, */
  float share;         /* with this weight */
  const float *value;  /* the constant as samples, for a stage that also reads */
} weft_write;

/* Sets `whole` and `part` from index `at`, ready to fold. */
typedef void weft_locate_fn(const weft_frame *frame, weft_taps *x, weft_taps *y, int at);

/* Readies a tile for the packed stages, given the source's strides. Its taps are all inside, or
 * else the frame clamps. */
typedef void weft_aim_fn(const weft_frame *frame, int32_t pixel, int32_t row, weft_taps *x,
                         weft_taps *y);

/* A bit for each grain of a frame's columns. The last grain reaches back, if it would be ragged. */
typedef struct weft_survey {
  uint32_t cuts;            /* whether the frame is best cut before it */
  uint32_t inside, outside; /* whether all of its taps are in the image, or none */
} weft_survey;

/* Cuts set apart columns that are outside, or `shortest` or more grains that are inside one copy of
 * the image. */
typedef void weft_survey_fn(const weft_frame *frame, int shortest, weft_survey *found);

/* In each row of a tile, the columns that a transparent border does not hide. */
typedef struct weft_spans {
  int32_t from[WEFT_GRAIN], to[WEFT_GRAIN];
  int shown; /* pixels in all */
} weft_spans;

typedef void weft_span_fn(const weft_frame *frame, int width, weft_spans *spans);

/* Makes a constant border of samples from a frame that clamps. */
typedef void weft_uncover_fn(const weft_taps *y, int count, float value, float *samples);

/* Sets `offsets`, and adds to `outside`. */
typedef void weft_fold_fn(weft_taps *taps, int count, weft_border border, int32_t extent,
                          int32_t stride);

/* Samples pixels `from` up to `to`. The stages that filter one row ignore `y`. */
typedef void weft_sample_fn(const weft_read *read, const weft_taps *x, const weft_taps *y, int from,
                            int to, weft_samples *out);

/* Stores `count` elements, each `bias` plus a weighted sum of 1, 2 or 4 rows of floats. The
 * next call will write `ahead` bytes on. */
typedef void weft_blend_fn(const void *const *rows, const float *weights, int taps, float bias,
                           int count, uint8_t *dst, int64_t ahead);

enum {
  WEFT_LINE = 1024,        /* the most words in a strip's filtered row */
  WEFT_LINE_WINDOWS = 4,   /* the most that 16 bytes of it come from */
  WEFT_LINE_STEP = 8,      /* the most source pixels from one output pixel to the next */
  WEFT_LINE_CHANNELS = 12, /* the most in a pixel */
  WEFT_LINE_RIM = 5,       /* the most pixels that taps may lie beyond the image */
  WEFT_LINE_ROOM = WEFT_LINE + 3 * WEFT_GRAIN,
  WEFT_LINE_START = 64 /* of a staged line, which has the constant just before it */
};

#define WEFT_NO_ROW INT64_MIN

/* A strip of a resize whose rows are plain lines of elements, in the source and the output. */
typedef struct weft_lines {
  const double *matrix;
  const weft_rect *window;
  int32_t extent[2]; /* the source's width and height */
  weft_border border;
  int channels;
  weft_cell cell;
  uint32_t order; /* for each of up to four channels, a byte with the source's */
  bool reorders;  /* whether that applies */
  bool same_type;
  bool as_it_is; /* whether the store would change no sample */
  weft_blend_fn *blend;
  int64_t column; /* the strip's first */
  int count;      /* of its elements */
  bool fits;      /* false if taps lie too far apart, or fold to a distant pixel */

  /* The rest is the stages' own. */
  bool direct; /* whether output rows come straight from the source */
  double origin[2], step[2];
  int plain;          /* how many vectors of a direct row, from the first, need no shuffle */
  int32_t first, end; /* the source's pixels under the strip, not folded */
  int32_t anchor;     /* the one that `starts` count from */
  int windows;        /* for each 16 bytes */
  int rim_count;
  struct {
    int32_t to, from;
  } rim[2 * WEFT_LINE_RIM * WEFT_LINE_CHANNELS];
  int32_t starts[WEFT_LINE_WINDOWS][WEFT_LINE_ROOM / 4];
  _Alignas(64) uint32_t index[WEFT_LINE_WINDOWS][WEFT_LINE_ROOM];
  float weights[WEFT_MOST_TAPS][WEFT_LINE_ROOM];
  float rows[WEFT_MOST_TAPS][WEFT_LINE_ROOM];
  uint8_t line[WEFT_LINE_START + 4 * WEFT_LINE_STEP * WEFT_LINE_ROOM];
} weft_lines;

/* Makes a strip's tables, and sets `fits`. */
typedef void weft_chart_fn(weft_lines *lines);

/* Writes a charted strip's rows `top` up to `bottom`, for one plane or one set of whole pixels. */
typedef void weft_resize_fn(weft_lines *lines, const weft_read *read, const weft_write *write,
                            int64_t top, int64_t bottom);

/* Where one channel's samples are: `row`, or a blend of it with `share` of `below`. */
typedef struct weft_source {
  const float *row, *below;
  float share;
} weft_source;

/* Turns Y, U, V and, if `value` is not NULL, coverage from 0 to 255, into R, G, B. `colours` is the
 * gain and offset of luma, then the gains of U and V in each of the three. */
typedef void weft_colour_fn(const weft_source *sources, int count, const float *colours,
                            const float *value, weft_samples *out);

/* Stores `rows` rows, whose samples are `pitch` apart. */
typedef void weft_store_fn(const weft_write *write, weft_samples *samples, int pitch, int width,
                           int rows);

/* Samples and stores a tile that has been aimed. */
typedef void weft_fused_fn(const weft_read *read, const weft_taps *x, const weft_taps *y,
                           const weft_write *write, int width, int rows);

/* Packed stages read all of a row's taps as one run of bytes, and index by channels less one. */
typedef struct weft_filter_stages {
  weft_sample_fn *packed[WEFT_SLOTS], *folded;
  weft_sample_fn *packed_row[WEFT_SLOTS], *near_row[WEFT_SLOTS], *folded_row;
  weft_resize_fn *resize;
} weft_filter_stages;

/* A stock table is full. Others hold what their one problem needs. */
struct weft_warp_stages {
  /* A near row reads `window` bytes for each `window_lanes` pixels, and shuffles. Some
   * targets can split those pixels between two windows, which must hold all of their taps. */
  int window, window_lanes, split_window;
  int lanes;
  struct weft_interpolation_stages {
    weft_locate_fn *locate;
    weft_aim_fn *aim;
    weft_fold_fn *fold;
    weft_survey_fn *survey;
    weft_chart_fn *chart;

    /* For inside tiles of planes of bytes that the store would not change. Aiming may decline. */
    weft_aim_fn *aim_octets;
    weft_fused_fn *fuse_octets;

    weft_filter_stages filters[WEFT_CELLS];
    weft_fused_fn *fused[WEFT_U8 + 1][WEFT_SLOTS]; /* to pixels of the same type and channels */
    weft_fused_fn *kept[WEFT_U8 + 1][WEFT_SLOTS];  /* and which the store would not change */
    /* The same for a folded tile of any width, with a vector of channels or more, all scaled alike.
     */
    weft_fused_fn *deep[WEFT_U8 + 1];
    /* The same for three or four floats, by channels less three, then by whether it was aimed. */
    weft_fused_fn *quads[WEFT_CELL_BYTE][2][2];
  } by_interpolation[3];
  weft_blend_fn *blend[WEFT_U8 + 1];
  weft_colour_fn *colour;
  weft_span_fn *span;
  weft_uncover_fn *uncover;
  weft_store_fn *store[WEFT_U8 + 1][WEFT_SLOTS];
  weft_fused_fn *converts; /* to one problem's own type, channels and layout */
};

/* Keys' cubic with a = -0.75, for the inner and outer tap on one side. `share` is the linear
 * filter's weight on that side, and `both` its product with the other side's. */
#define WEFT_CUBIC_NEAR(both, share) ((both) * (1.25F * (share)-0.25F) + (share))
#define WEFT_CUBIC_FAR(both, share) (-0.75F * (both) * (share))

static inline bool weft_repeats(weft_border border) {
  return border >= WEFT_REFLECT && border <= WEFT_WRAP;
}

#endif
