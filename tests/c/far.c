/* Offsets past 32 bits. The tensors are small, but one axis of each steps over 4 GiB. */
#include "warping.h"

#include <sys/mman.h>

static const int64_t FAR = ((int64_t)1 << 32) + 4096 + 24;
enum { MOST_STEPS = 8 };

/* A tensor in address space that has pages only where it is touched. */
typedef struct sparse {
  weft_tensor tensor;
  uint8_t *data, *map;
} sparse;

static size_t map_size(void) {
  return (size_t)(2 * FAR * MOST_STEPS);
}

/* One of the short axes among `axes` becomes the far one, forward or backward. */
static sparse spread(rng *r, weft_tensor tensor, unsigned axes) {
  tensor.strides.count = tensor.shape.count;
  int64_t stride = weft_dtype_width(tensor.dtype);
  int far = -1;
  for (int k = tensor.shape.count; k-- > 0;) {
    const bool suits = axes >> k & 1 && tensor.shape.at[k] > 1 && tensor.shape.at[k] <= MOST_STEPS;
    if (suits && (far < 0 || one_in(r, 2))) far = k;
  }
  for (int k = tensor.shape.count; k-- > 0;) {
    tensor.strides.at[k] = k != far ? stride : one_in(r, 3) ? -FAR : FAR;
    stride *= k == far ? 1 : tensor.shape.at[k];
  }
  uint8_t *map = mmap(NULL, map_size(), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (map == MAP_FAILED) cr_skip_test("there is not enough address space");
  return (sparse){tensor, map + map_size() / 2, map};
}

/* Copies dense bytes into the tensor, or out of it. */
static void transfer(const sparse *s, uint8_t *dense, bool inward) {
  const size_t width = (size_t)weft_dtype_width(s->tensor.dtype);
  int64_t index[WEFT_MAX_RANK] = {0};
  for (int64_t i = count_of(&s->tensor.shape); i > 0; i--, dense += width) {
    uint8_t *element = s->data + offset_of(&s->tensor, index);
    memcpy(inward ? element : dense, inward ? dense : element, width);
    next_index(&s->tensor.shape, index);
  }
}

/* Also unmaps both. */
static bool holds(sparse *src, sparse *dst, const uint8_t *expected) {
  static uint8_t found[1 << 20];
  transfer(dst, found, false);
  munmap(src->map, map_size());
  munmap(dst->map, map_size());
  return memcmp(found, expected, bytes_of(&dst->tensor)) == 0;
}

static uint8_t noise[1 << 20], expected[sizeof noise];

Test(far, moves) {
  fill_random(&(rng){0}, noise, sizeof noise);
  for (uint64_t seed = 0; seed < 500; seed++) {
    rng r = {seed};
    problem p = random_problem(&r, 6000);
    p.src.strides.count = p.dst.strides.count = 0;
    if (p.op.kind == WEFT_RESHAPE || bytes_of(&p.src) > sizeof noise ||
        bytes_of(&p.dst) > sizeof noise)
      continue;
    naive_move(&p, noise, expected);
    sparse src = spread(&r, p.src, ~0U), dst = spread(&r, p.dst, ~0U);
    transfer(&src, noise, true);
    weft_plan *plan;
    cr_assert_eq(weft_plan_move(&plan, &p.op, &src.tensor, &dst.tensor, STOCK, NULL), WEFT_OK);
    cr_assert_eq(weft_run(plan, src.data, dst.data), WEFT_OK);
    cr_assert(holds(&src, &dst, expected), "seed %d", (int)seed);
    weft_plan_free(plan);
  }
}

static weft_tensor pair_of(weft_image i) {
  return (weft_tensor){i.dtype, .shape = i.layout == WEFT_NCHW
                                             ? LIST(2, i.channels, i.height, i.width)
                                             : LIST(2, i.height, i.width, i.channels)};
}

/* A source's plane is limited to 2 GiB, so only its images and channels can be far apart. */
Test(far, warps) {
  static const float shifts[2][9] = {{1, 0, -3, 0, 1, 1, 0, 0, 1}, {1, 1, 2, 0, 1, -1, 0, 0, 1}};
  fill_random(&(rng){0}, noise, sizeof noise);
  for (uint64_t seed = 0; seed < 300; seed++) {
    rng r = {seed};
    const weft_image image = {WEFT_U8, (weft_layout)one_in(&r, 2), between(&r, 2, 12),
                              between(&r, 2, 150), between(&r, 1, 6)};
    weft_warp warp = {image, image, (weft_border)between(&r, 0, WEFT_WRAP),
                      .interpolation = (weft_interpolation)between(&r, 0, WEFT_CUBIC)};
    warp.dst.layout = (weft_layout)one_in(&r, 2);
    weft_warp_args args = ARGS(noise, expected, shifts[0], .count = 2, .images = 2);
    run_warp(WEFT_ISA_BEST, warp, args);
    sparse src = spread(&r, pair_of(image), image.layout == WEFT_NCHW ? 0x3 : 0x9),
           dst = spread(&r, pair_of(warp.dst), ~0U);
    transfer(&src, noise, true);
    args.src = src.data, args.src_pitch.all = src.tensor.strides.at;
    args.dst = dst.data, args.dst_pitch.all = dst.tensor.strides.at;
    run_warp(WEFT_ISA_BEST, warp, args);
    cr_assert(holds(&src, &dst, expected), "seed %d", (int)seed);
  }
}
