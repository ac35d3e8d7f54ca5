/* Other programs and the clock. */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Signals that are blocked, and that `wait` takes. */
static sigset_t awaited;

static void await_signal(int signal_number) {
  sigaddset(&awaited, signal_number);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
}

static int restore_signals(lua_State *L) {
  sigprocmask(SIG_SETMASK, lua_touserdata(L, lua_upvalueindex(1)), NULL);
  return 0;
}

/* One that the caller ignores, as nohup does, stays ignored. */
static int defer_interrupts(lua_State *L) {
  static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
  sigprocmask(SIG_BLOCK, NULL, lua_newuserdatauv(L, sizeof(sigset_t), 0));
  lua_pushcclosure(L, restore_signals, 1);
  for (int i = 0; i < WEFT_COUNT(interrupts); i++) {
    struct sigaction action;
    if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      await_signal(interrupts[i]);
  }
  return 1;
}

static int spawn(lua_State *L) {
  const size_t count = lua_rawlen(L, 1);
  const char *log = luaL_checkstring(L, 2);
  const bool apart = lua_toboolean(L, 3);
  const char **argv = lua_newuserdatauv(L, (count + 1) * sizeof *argv, 0);
  for (size_t i = 0; i <= count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    argv[i] = lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  await_signal(SIGCHLD);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (apart) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                   0666);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | (apart ? POSIX_SPAWN_SETPGROUP : 0));
  pid_t pid;
  const int failure =
      posix_spawnp(&pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure) return host_fail(L, strerror(failure));
  lua_pushinteger(L, pid);
  return 1;
}

/* A driver's thread may take the signal of a child's end, so the nap is short. */
static int wait_for_child(lua_State *L) {
  const struct timespec nap = {0, 100000000};
  int status, caught = 0;
  pid_t pid;
  while ((pid = waitpid(-1, &status, WNOHANG)) == 0 && caught >= 0) {
    caught = sigtimedwait(&awaited, NULL, &nap);
    if (caught > 0 && caught != SIGCHLD) return host_fail(L, "interrupted");
  }
  if (pid < 0) return host_fail(L, strerror(errno));
  lua_pushinteger(L, pid);
  lua_pushboolean(L, pid > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0);
  return 2;
}

static int stop(lua_State *L) {
  const pid_t pid = (pid_t)luaL_checkinteger(L, 1);
  if (kill(-pid, SIGKILL) != 0) kill(pid, SIGKILL);
  waitpid(pid, NULL, 0);
  return 0;
}

static int cores(lua_State *L) {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  lua_pushinteger(L, weft_max(known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN), 1));
  return 1;
}

static int now(lua_State *L) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  lua_pushnumber(L, (double)time.tv_sec + 1e-9 * (double)time.tv_nsec);
  return 1;
}

const luaL_Reg host_processes[] = {{"defer_interrupts", defer_interrupts},
                                   {"spawn", spawn},
                                   {"wait", wait_for_child},
                                   {"stop", stop},
                                   {"cores", cores},
                                   {"now", now},
                                   {NULL, NULL}};
