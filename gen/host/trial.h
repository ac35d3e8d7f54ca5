/* Checks kernels against a reference, and times them. `check`, `bench` and `tune` all use this.
 * It has no Lua in it, so that `tune` can also compile it for another machine. */
#ifndef WEFT_TRIAL_H
#define WEFT_TRIAL_H

#include "opencl/plan.h"
#include "plan.h"

#include <stdatomic.h>

enum { TRIAL_SRC, TRIAL_DST, TRIAL_CHROMA, TRIAL_TENSORS };
enum { TRIAL_MOST_LAPS = 9, TRIAL_MOST_BLOCKS = 8 };

/* One way to solve the problem. With neither plan, it is a copy of as many bytes as the output. */
typedef struct trial_contender {
  weft_plan *plan;
  weft_cl_plan *on_device;
  int64_t repeats;              /* runs to one reading of the clock */
  double laps[TRIAL_MOST_LAPS]; /* the least seconds for a run, in each lap of the race */
} trial_contender;

/* A problem, with the tensors that all its contenders share. */
typedef struct trial {
  weft_cl *cl;    /* NULL for the CPU */
  weft_move move; /* of a warp, only its kind */
  weft_warp warp;
  weft_warp_args args;
  float matrix[9];
  int64_t strides[TRIAL_TENSORS][4];

  uint8_t *data[TRIAL_TENSORS];
  weft_range ranges[TRIAL_TENSORS];
  size_t bytes;         /* that a run writes */
  uint8_t *spare;       /* laid out as the output; the copy reads it */
  uint8_t *accepted[2]; /* outputs that the reference has vouched for */
  void *blocks[TRIAL_MOST_BLOCKS];
  int block_count;

  weft_cl_address addresses[TRIAL_TENSORS]; /* copies that stay on the device during a race */
  cl_mem device_spare;

  /* For whoever must tell which contender crashed or hangs. */
  atomic_int current; /* -1 for none */
  atomic_uint turns;
} trial;

/* trial.c */

/* `cl` may be NULL. Close the trial whether or not this succeeds. */
weft_status trial_open(trial *t, const char *signature, uint64_t fill, weft_cl *cl,
                       weft_error *error);
void trial_close(trial *t);

/* The CPU takes its kernel from `table`, and a device its schedule from `knobs`. */
weft_status trial_plan(const trial *t, trial_contender *c, const weft_table *table, weft_isa isa,
                       const char *knobs, weft_error *error);
void trial_drop(trial_contender *c);

/* Runs a contender on the host's tensors, and waits for it. */
weft_status trial_run(const trial *t, const trial_contender *c, weft_error *error);
weft_status trial_check(trial *t, const trial_contender *c, bool *right, weft_error *error);

/* Writes bytes with no short period. */
void trial_scramble(uint8_t *bytes, size_t size, uint64_t seed);

/* Such bytes in new memory, which the trial owns. NULL if there is not enough. */
uint8_t *trial_noise(trial *t, size_t size, uint64_t seed);

/* trial_move.c and trial_warp.c. Preparing fails only for want of memory. */

bool trial_prepare_move(trial *t);
bool trial_prepare_warp(trial *t);
weft_status trial_check_move(trial *t, const trial_contender *c, bool *right, weft_error *error);
weft_status trial_check_warp(trial *t, const trial_contender *c, bool *right, weft_error *error);

/* trial_race.c */

/* Times the contenders, which take turns, for about `seconds` in all. It skips a NULL one. */
weft_status trial_race(trial *t, trial_contender *const *contenders, int count, int laps,
                       double seconds, weft_error *error);

/* trial_machine.c */

/* This CPU's name in tuning files. People store those, so it must never change. */
void trial_cpu_name(char *name, size_t size);

/* trial_main.c */

/* The trial program. Both lists end with NULL. */
_Noreturn void trial_main(const char *const *words, weft_kernel_fn *const *kernels);

#endif
