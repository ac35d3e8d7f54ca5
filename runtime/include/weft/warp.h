/* Perspective warps, with the channel order, scale, type and layout of the output in the same pass.
 */
#ifndef WEFT_WARP_H
#define WEFT_WARP_H

#include <weft/weft.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest side of an image or an output. One source plane may span 2 GiB. */
#define WEFT_MAX_SIDE (1 << 28)

/* A run keeps its scratch on the stack, within this many bytes. */
#define WEFT_WARP_STACK (192 << 10)

typedef enum weft_interpolation { WEFT_LINEAR, WEFT_NEAREST, WEFT_CUBIC } weft_interpolation;

/* NV12 and NV21 are a u8 luma plane and a half-size plane of chroma pairs. They sample as R, G, B.
 */
typedef enum weft_format { WEFT_PLAIN, WEFT_NV12, WEFT_NV21 } weft_format;
typedef enum weft_yuv { WEFT_BT601, WEFT_BT709 } weft_yuv;

/* One image of a batch. Its type is f32, f16, s8 or u8. A luma plane has 1 channel. */
typedef struct weft_image {
  weft_dtype dtype;
  weft_layout layout;
  int64_t height, width, channels;
} weft_image;

/* What a plan is made for. */
typedef struct weft_warp {
  weft_image src, dst;
  weft_border border;
  weft_interpolation interpolation;
  bool clip_horizon; /* w <= 0 gives the value; otherwise the sign of w is ignored */
  weft_format format;
  weft_yuv yuv;
  bool full_range;
} weft_warp;

typedef struct weft_rect {
  int64_t x, y, width, height;
} weft_rect;

/* No numbers for the default, one for all channels, or one for each. */
typedef struct weft_numbers {
  int64_t count;
  const float *at;
} weft_numbers;

/* A tensor's strides in bytes. Left as zeros, it is dense. */
typedef struct weft_pitch {
  int64_t row;        /* between rows; the rest is dense around them */
  const int64_t *all; /* or, if not NULL, all four in the order of the layout */
} weft_pitch;

/* What may change from run to run. Only `src`, `dst` and `matrices` are needed. */
typedef struct weft_warp_args {
  const void *src;
  void *dst;

  /* Row-major 3x3, from destination to source, with pixel centres on whole numbers. */
  const float *matrices;
  int64_t count;        /* of matrices, and so of outputs; 0 means 1 */
  int64_t images;       /* in the source; 0 means 1 */
  const int32_t *index; /* the image for each output. Without it, `images` is 1 or `count` */

  /* Output channel c is sample[channels[c]] * scale[c] + bias[c]. NULL keeps the order. */
  const int32_t *channels;
  weft_numbers scale, bias;
  weft_numbers value; /* a source pixel, which its type must hold; 0 by default */

  /* If its width is not 0, the warp fills this part of the output, whose corner the matrices take
   * as (0, 0), and the rest gets `value`. */
  weft_rect window;

  const void *chroma; /* NV12 and NV21: [images, ceil(height / 2), ceil(width / 2), 2] */
  weft_pitch src_pitch, dst_pitch, chroma_pitch;
} weft_warp_args;

/* As weft_plan_move. The other functions on plans apply too, but for those that run. */
WEFT_API weft_status weft_plan_warp(weft_plan **plan, const weft_warp *warp,
                                    const weft_search *search, weft_error *error);

/* Allocates nothing, and many threads may run one plan at once. On failure nothing is written. */
WEFT_API weft_status weft_run_warp(const weft_plan *plan, const weft_warp_args *args,
                                   weft_error *error);

/* Runs one of `parts` shares of the work. The result does not depend on how many there are. */
WEFT_API weft_status weft_run_warp_part(const weft_plan *plan, const weft_warp_args *args, int part,
                                        int parts, weft_error *error);

/* As weft_run_threads. */
WEFT_API weft_status weft_run_warp_threads(const weft_plan *plan, const weft_warp_args *args,
                                           int threads, weft_error *error);

/* These make matrices. One that is singular or not finite is an error. */

WEFT_API weft_status weft_invert(const float matrix[9], float inverse[9], weft_error *error);

/* The matrix that takes each of four points (x, y) in `from` to its fellow in `to`. For a warp,
 * `from` is in the destination. */
WEFT_API weft_status weft_matrix_from_points(const float from[8], const float to[8],
                                             float matrix[9], weft_error *error);

/* Stretches the source's outer edges onto the destination's. Use it with WEFT_EDGE. */
WEFT_API weft_status weft_resize_matrix(const weft_image *src, const weft_image *dst,
                                        float matrix[9], weft_error *error);

/* The largest resize that keeps the aspect, centred or in the top left, and where it goes. Use it
 * with WEFT_EDGE, and pass `*window` on to the run. */
WEFT_API weft_status weft_letterbox(const weft_image *src, const weft_image *dst, bool centred,
                                    float matrix[9], weft_rect *window, weft_error *error);

#ifdef __cplusplus
}
#endif
#endif
