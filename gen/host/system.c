/* Folders, locks and the terminal, which Lua's own library reaches only through a shell. */
#include "host.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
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

static int unlock(lua_State *L) {
  unlink(lua_tostring(L, lua_upvalueindex(1)));
  close((int)lua_tointeger(L, lua_upvalueindex(2)));
  return 0;
}

/* Each holder removes the file, so one that waited on a removed file starts again. */
static int lock(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  for (;;) {
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) return luaL_fileresult(L, 0, path);
    struct stat held, named;
    if (flock(file, LOCK_EX) != 0 || fstat(file, &held) != 0) {
      const int results = luaL_fileresult(L, 0, path);
      close(file);
      return results;
    }
    if (stat(path, &named) == 0 && named.st_ino == held.st_ino) {
      lua_pushinteger(L, file);
      lua_pushcclosure(L, unlock, 2);
      return 1;
    }
    close(file);
  }
}

static int terminal_width(lua_State *L) {
  struct winsize size;
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  lua_pushinteger(L, size.ws_col ? size.ws_col : 80);
  return 1;
}

const luaL_Reg host_system[] = {
    {"make_folder", make_folder},       {"make_temporary_folder", make_temporary_folder},
    {"remove_tree", remove_tree},       {"real_path", real_path},
    {"file_kind", file_kind},           {"lock", lock},
    {"terminal_width", terminal_width}, {NULL, NULL}};
