/* The caps under which a manifest runs. Lua's hook counts instructions. These stop what it cannot
 * see: allocation, and time spent inside one library call. */
#include "host.h"

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static size_t used, most = SIZE_MAX;
static char last_words[1024];

void *host_allocate(void *unused WEFT_UNUSED, void *block, size_t old_size, size_t size) {
  if (!block) old_size = 0;
  void *moved = NULL;
  if (size == 0) {
    free(block);
  } else {
    if (size > old_size && size - old_size > most - used) return NULL;
    moved = realloc(block, size);
    if (!moved) return NULL;
  }
  used += size - old_size;
  return moved;
}

static void give_up(int signal_number WEFT_UNUSED) {
  const ssize_t written WEFT_UNUSED = write(STDERR_FILENO, last_words, strlen(last_words));
  _exit(EXIT_FAILURE);
}

/* With no arguments, lifts the caps. */
static int limit(lua_State *L) {
  const size_t bytes = (size_t)luaL_optinteger(L, 1, 0);
  const struct itimerval timer = {.it_value.tv_sec = (time_t)luaL_optinteger(L, 2, 0)};
  snprintf(last_words, sizeof last_words, "%s", luaL_optstring(L, 3, ""));
  most = bytes ? used + bytes : SIZE_MAX;
  signal(SIGVTALRM, give_up);
  setitimer(ITIMER_VIRTUAL, &timer, NULL);
  return 0;
}

const luaL_Reg host_limits[] = {{"limit", limit}, {NULL, NULL}};
