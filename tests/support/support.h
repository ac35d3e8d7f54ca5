/* Seeded problems, guarded memory and naive answers. Nothing here shares code with Weft. */
#ifndef WEFT_TESTS_SUPPORT_H
#define WEFT_TESTS_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <weft/warp.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* An assertion for programs that have no test framework. */
#define REQUIRE(condition)                                                                         \
  ((condition) ? (void)0                                                                           \
               : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

typedef struct rng {
  uint64_t state;
} rng;

uint64_t next_random(rng *r);
int64_t between(rng *r, int64_t low, int64_t high); /* both included */
bool one_in(rng *r, int n);
void fill_random(rng *r, void *bytes, size_t size);

/* A tensor of noise, with one end against a page that faults. */
typedef struct buffer {
  uint8_t *data;  /* the element at index 0 */
  uint8_t *first; /* the accessible bytes, a superset of the tensor's */
  size_t size;
} buffer;

buffer fenced(size_t bytes); /* zeros, from the start of a page */
buffer guarded(rng *r, const weft_tensor *tensor);
buffer twin(const buffer *original);
void release(buffer *b);

int64_t count_of(const weft_list *shape);
bool holds_at_most(const weft_list *shape, int64_t most); /* an empty axis counts as 1 */
size_t bytes_of(const weft_tensor *dense);
int64_t offset_of(const weft_tensor *tensor, const int64_t *index);
bool next_index(const weft_list *shape, int64_t *index);
int64_t naive_fold(weft_border border, int64_t p, int64_t n); /* -1 for the constant */

typedef struct problem {
  weft_op op;
  weft_tensor src, dst;
} problem;

/* Its output has about `most` elements or fewer. */
problem random_problem(rng *r, int64_t most);
void random_strides(rng *r, weft_tensor *tensor, bool is_source);

/* An operator for this shape, whose output's shape goes in `out`. False if this draw does not fit.
 */
bool random_op(rng *r, weft_op_kind kind, const weft_list *shape, weft_op *op, weft_list *out);

/* A pad's value must be a whole number from 0 to 127, or be stored. */
void naive_move(const problem *p, const uint8_t *src, uint8_t *dst);

/* Writes a problem in a manifest's syntax, with "?" on the axes in `open`. */
void print_problem(FILE *file, const problem *p, unsigned open);

/* A move's guarded tensors, and the naive answer. */
typedef struct trial {
  buffer src, dst, expected;
} trial;

trial start_trial(rng *r, const problem *p);

/* Releases it. Returns whether every accessible byte of `dst` was as expected. */
bool end_trial(trial *t);

/* Plans, runs whole or in parts, and compares every accessible byte. Explains a failure on stderr.
 */
bool move_is_right(rng *r, const problem *p, const weft_search *search, weft_choice *choice);

/* The sets that this CPU runs. Returns how many. */
int usable_isas(weft_isa isas[4]);

/* Problem `i` of the generated test library, and the axes that its entry leaves open. */
enum { LISTED_PROBLEMS = 120 };
problem listed_problem(int i, unsigned *open);

/* Problems too large or too rare to draw. The generated test library has these too. */
enum { LARGE_PROBLEMS = 24 };
problem large_problem(int i);

/* Runs a plan whose output is dense at several addresses, whole and in parts. */
bool right_at_every_alignment(const weft_plan *plan, const uint8_t *src, const uint8_t *expected,
                              size_t bytes);

weft_warp random_warp(rng *r);

/* Runs a warp whose tensors lie in `buffers`: the source, the chroma and the output. */
typedef bool warp_runner(const void *context, const weft_warp_args *args, const buffer *buffers);

/* Draws matrices, options and strided tensors, runs, and judges by the accuracy contract: a
 * device's if `in_f32`. */
bool check_random_run(rng *r, const weft_warp *warp, warp_runner *run, const void *context,
                      bool in_f32);
bool warp_is_right(rng *r, const weft_warp *warp, const weft_search *search, weft_choice *choice);

/* Warp `i` of the generated test library. Every fourth leaves the source's sides open. */
enum { LISTED_WARPS = 20 };
weft_warp listed_warp(int i);
void print_warp(FILE *file, const weft_warp *warp, bool open);

#endif
