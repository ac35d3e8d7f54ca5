/* The candidates of one race. For a runner, this is also the trial program's start. */
#include <weft/kernel.h>

${declarations}

WEFT_API weft_kernel_fn *const weft_candidates[] = {
    ${symbols}
    NULL};

#ifdef WEFT_RUNNER
#include "trial.h"

static const char *const words[] = {
    ${words}
    NULL};

int main(void) {
  trial_main(words, weft_candidates);
}
#endif
