/* Folders and processes, which Lua's own library reaches only through a shell. */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int make_folder(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  return luaL_fileresult(L, mkdir(path, 0777) == 0 || errno == EEXIST, path);
}

static int make_temporary_folder(lua_State *L) {
  char path[4096];
  snprintf(path, sizeof path, "%sXXXXXX", luaL_checkstring(L, 1));
  if (!mkdtemp(path)) return luaL_fileresult(L, 0, NULL);
  lua_pushstring(L, path);
  return 1;
}

static int remove_entry(const char *path, const struct stat *status WEFT_UNUSED,
                        int type WEFT_UNUSED, struct FTW *where WEFT_UNUSED) {
  return remove(path);
}

static int remove_tree(lua_State *L) {
  return luaL_fileresult(
      L, nftw(luaL_checkstring(L, 1), remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0, NULL);
}

static int real_path(lua_State *L) {
  char path[PATH_MAX];
  if (!realpath(luaL_checkstring(L, 1), path)) return luaL_fileresult(L, 0, NULL);
  lua_pushstring(L, path);
  return 1;
}

static int file_kind(lua_State *L) {
  struct stat status;
  if (stat(luaL_checkstring(L, 1), &status) != 0) return 0;
  lua_pushstring(L, S_ISREG(status.st_mode)   ? "file"
                    : S_ISDIR(status.st_mode) ? "folder"
                                              : "other");
  return 1;
}

static int spawn(lua_State *L) {
  const size_t count = lua_rawlen(L, 1);
  const char *log = luaL_optstring(L, 2, NULL);
  const char **argv = lua_newuserdatauv(L, (count + 1) * sizeof *argv, 0);
  for (size_t i = 0; i <= count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    argv[i] = lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (log) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  pid_t pid;
  const int failure = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure) return host_fail(L, strerror(failure));
  lua_pushinteger(L, pid);
  return 1;
}

static int wait_for_child(lua_State *L) {
  int status;
  const pid_t pid = wait(&status);
  lua_pushinteger(L, pid);
  lua_pushboolean(L, pid > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0);
  return 2;
}

static int cores(lua_State *L) {
  lua_pushinteger(L, weft_max(sysconf(_SC_NPROCESSORS_ONLN), 1));
  return 1;
}

const luaL_Reg host_system[] = {{"make_folder", make_folder},
                                {"make_temporary_folder", make_temporary_folder},
                                {"remove_tree", remove_tree},
                                {"real_path", real_path},
                                {"file_kind", file_kind},
                                {"spawn", spawn},
                                {"wait", wait_for_child},
                                {"cores", cores},
                                {NULL, NULL}};
