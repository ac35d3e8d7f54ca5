/* What the fuzz targets share: drawing arguments from the fuzzer's bytes. */
#ifndef WEFT_TESTS_FUZZ_H
#define WEFT_TESTS_FUZZ_H

#include "support.h"

#include <string.h>
#include <weft/graph.h>

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A problem is run only if each of its tensors spans no more than this. */
enum { MOST_BYTES = 1 << 17 };

/* Bytes to draw from. Past their end come zeros. */
typedef struct tape {
  const uint8_t *at, *end;
} tape;

int draw_byte(tape *t);

/* Mostly from 0 to `count` - 1, and sometimes just outside. */
int draw_choice(tape *t, int count);

/* Mostly small, and sometimes at or beside a limit. */
int64_t draw_number(tape *t);
float draw_real(tape *t);

/* Mostly `count` numbers long. */
weft_list draw_list(tape *t, int count);
weft_tensor draw_tensor(tape *t);

/* Any operator but a warp, with arguments that suit `rank` more often than not. */
weft_op draw_op(tape *t, int rank);
weft_warp draw_warp(tape *t);

/* The lists of a warp's arguments. */
enum { MOST_NUMBERS = 20 };
typedef struct warp_lists {
  float numbers[3][MOST_NUMBERS];
  int32_t channels[MOST_NUMBERS];
} warp_lists;

/* The arguments that a graph's warp takes too. */
weft_warp_args draw_warp_args(tape *t, const weft_warp *warp, warp_lists *lists);

/* The stock kernels, under a cap on the instruction set. */
weft_search draw_search(tape *t);

/* Whether a valid tensor is small enough to allocate and to walk. */
bool is_small(const weft_tensor *tensor);

/* Requires that a refusal says why. Returns whether `status` is one. */
bool refused(weft_status status, const weft_error *error);

#endif
