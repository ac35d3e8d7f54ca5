/* Gives each input, as a file, to a script that calls the command's Lua code. No compiler
 * instruments that code, so a hook reports its lines to the fuzzer. */
#include "fuzz.h"
#include "host.h"

#include <sys/mman.h>
#include <unistd.h>

static uint8_t edges[1 << 16] __attribute__((used, section("__libfuzzer_extra_counters")));
static lua_State *state;
static size_t previous_line;
static int lines_left;

/* The command's own main, renamed. It leaves its Lua state here in place of closing it. */
int command_main(int argc, char **argv);

/* NOLINTNEXTLINE(*-reserved-identifier): the linker chooses this name */
void __wrap_lua_close(lua_State *L) {
  state = L;
}

static void on_line(lua_State *L, lua_Debug *frame) {
  lua_getinfo(L, "S", frame);
  if (frame->source[0] != '@') {
    if (--lines_left < 0) luaL_error(L, "it ran for too long to fuzz");
    return;
  }
  const size_t line =
      (frame->srclen * 131 + (size_t)frame->linedefined) * 521 + (size_t)frame->currentline;
  edges[(line ^ previous_line) % sizeof edges]++;
  previous_line = line / 2;
}

static void require_success(int status) {
  if (status != LUA_OK) fprintf(stderr, "%s\n", lua_tostring(state, -1));
  REQUIRE(status == LUA_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static int file;
  if (!state) {
    const char *script = getenv("WEFT_FUZZ_SCRIPT");
    REQUIRE(script != NULL);
    command_main(3, (char *[]){"weft", "explain", "/dev/null", NULL});
    lua_settop(state, 0);
    require_success(luaL_dofile(state, script));
    lua_sethook(state, on_line, LUA_MASKLINE, 0);
    file = memfd_create("input", 0);
  }
  REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
  previous_line = 0, lines_left = 2000;
  lua_pushvalue(state, 1);
  lua_pushfstring(state, "/proc/self/fd/%d", file);
  require_success(lua_pcall(state, 1, 0, 0));
  return 0;
}
