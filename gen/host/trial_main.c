/* The trial program: one race of a sweep, in a process that a candidate is free to bring down.
 * gen/weft/tune/race.lua gives it its words, and reads the lines that it prints.
 *
 * With only a device and a cache, it describes the machine. With no laps, it only builds and runs
 * each candidate, to warm a device's caches. */
#include "trial.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* A candidate's word is its knobs. A device of -1 is the CPU. */
enum { DEVICE, CACHE, SIGNATURE, FILL, LAPS, SECONDS, TIMEOUT, CANDIDATES };
enum { MOST_CANDIDATES = 64, TICKS_IN_SECOND = 10 };

static trial running;

/* The mark sets a line apart from a runner's own. This takes no lock, so is fit for last words. */
static WEFT_SAYS void say(const char *kind, const char *format, ...) {
  char line[1024];
  va_list args;
  va_start(args, format);
  size_t length = (size_t)snprintf(line, sizeof line, "weft-trial %s ", kind);
  vsnprintf(line + length, sizeof line - length - 1, format, args);
  va_end(args);
  for (; line[length]; length++) line[length] = (char)(line[length] == '\n' ? ' ' : line[length]);
  line[length++] = '\n';
  if (write(STDOUT_FILENO, line, length) < 0) _exit(EXIT_FAILURE);
}

static _Noreturn void give_up(const char *reason) {
  say("failed", "%d %s", (int)running.current, reason);
  _exit(EXIT_FAILURE);
}

static void on_crash(int signal_number) {
  give_up(signal_number == SIGILL    ? "it crashed on an illegal instruction"
          : signal_number == SIGSEGV ? "it crashed on a stray access"
                                     : "it crashed");
}

/* It counts its own naps, so time for which the process was suspended is nobody's hang. */
static void *watch(void *timeout) {
  for (unsigned seen = 0, ticks = 0;; ticks++) {
    nanosleep(&(struct timespec){0, 1000000000 / TICKS_IN_SECOND}, NULL);
    if (running.current < 0 || running.turns != seen) seen = running.turns, ticks = 0;
    if (ticks > *(const double *)timeout * TICKS_IN_SECOND) give_up("it hung");
  }
}

static void stand_guard(double seconds) {
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  static double timeout;
  timeout = seconds;
  for (int i = 0; i < WEFT_COUNT(crashes); i++)
    sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash}, NULL);
  pthread_t watchdog;
  pthread_create(&watchdog, NULL, watch, &timeout);
}

static weft_status describe(const weft_cl *cl, weft_error *error) {
  if (cl) {
    say("machine", "%s", cl->info.name);
    say("driver", "%s", cl->info.driver);
    say("target", "opencl-%s", cl->traits.cpu ? "cpu" : "gpu");
    say("group", "%" PRId64, cl->traits.group);
    return WEFT_OK;
  }
  char name[128];
  weft_isa isa;
  trial_cpu_name(name, sizeof name);
  WEFT_TRY(weft_check_search(WEFT_SEARCH(NULL), &isa, error));
  say("machine", "%s", name);
  for (; isa != WEFT_ISA_BEST; isa = weft_isa_below(isa)) say("target", "%s", weft_isa_name(isa));
  return WEFT_OK;
}

/* A CPU's candidate goes in a table of its own, so that it runs as a product would run it. */
static weft_status enter(trial_contender *c, weft_kernel_fn *kernel, const char *knobs, bool checks,
                         weft_error *error) {
  weft_signature signature;
  weft_sign(&running.move, &signature);
  const weft_exact exact = {
      "candidate", signature.at, signature.length, {[WEFT_ISA_PORTABLE] = kernel}};
  const weft_table table = {.abi = WEFT_ABI, .exact = &exact, .exact_count = 1};
  WEFT_TRY(trial_plan(&running, c, &table, WEFT_ISA_BEST, knobs, error));
  if (!checks) return trial_run(&running, c, error);
  bool right;
  WEFT_TRY(trial_check(&running, c, &right, error));
  return right ? WEFT_OK : WEFT_REFUSE(error, "its output is wrong");
}

static weft_status race(const char *const *words, weft_kernel_fn *const *kernels, weft_cl *cl,
                        weft_error *error) {
  static trial_contender contenders[MOST_CANDIDATES + 1];
  trial_contender *racers[MOST_CANDIDATES + 1];
  const int laps = (int)weft_min(strtol(words[LAPS], NULL, 10), TRIAL_MOST_LAPS);
  WEFT_TRY(trial_open(&running, words[SIGNATURE], strtoull(words[FILL], NULL, 16), cl, error));
  stand_guard(strtod(words[TIMEOUT], NULL));
  int count = 0;
  for (; count < MOST_CANDIDATES && words[CANDIDATES + count]; count++) {
    running.current = count;
    running.turns++;
    const weft_status status = enter(&contenders[count], *kernels ? *kernels++ : NULL,
                                     words[CANDIDATES + count], laps > 0, error);
    racers[count] = status == WEFT_OK ? &contenders[count] : NULL;
    if (racers[count])
      say("right", "%d", count);
    else
      say("failed", "%d %s", count, error->message);
  }
  running.current = -1;
  racers[count] = &contenders[count]; /* the copy */
  WEFT_TRY(trial_race(&running, racers, count + 1, laps, strtod(words[SECONDS], NULL), error));
  for (int i = 0; i <= count; i++) {
    for (int lap = 0; racers[i] && lap < laps; lap++)
      say("lap", "%d %.4e", i, racers[i]->laps[lap]);
  }
  return WEFT_OK;
}

/* It ends the process itself, so that no driver's tidying can crash or hang after the results. */
void trial_main(const char *const *words, weft_kernel_fn *const *kernels) {
  const int device = (int)strtol(words[DEVICE], NULL, 10);
  weft_cl *cl = NULL;
  weft_error error;
  running.current = -1;
  if (device >= 0 &&
      weft_cl_open(&cl, device, &(weft_cl_options){.cache = words[CACHE]}, &error) != WEFT_OK)
    give_up(error.message);
  if ((words[SIGNATURE] ? race(words, kernels, cl, &error) : describe(cl, &error)) != WEFT_OK)
    give_up(error.message);
  say("done", "%s", "");
  _exit(EXIT_SUCCESS);
}
