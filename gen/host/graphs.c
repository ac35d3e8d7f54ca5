/* Runs a manifest's graph through the runtime's fusion, and returns the steps that are left. */
#include "host.h"

static const char *name_of(lua_State *L, int index) {
  lua_getfield(L, index, "name");
  return lua_tostring(L, -1);
}

static weft_status declare(lua_State *L, int index, weft_graph *graph, weft_error *error) {
  static const char *const roles[] = {"transient", "input", "output", NULL};
  weft_decl decl = {.name = name_of(L, index), .role = (weft_role)host_word(L, index, "op", roles)};
  host_read_tensor(L, index, &decl.tensor);
  if (lua_getfield(L, index, "shape") == LUA_TNIL) decl.tensor.shape.count = WEFT_INFER;
  int count, id;
  decl.quant.zero_points = host_numbers(L, index, "zero_point", sizeof(int32_t), false, &count);
  decl.quant.scales = host_numbers(L, index, "scale", sizeof(float), true, &count);
  decl.quant.count = count;
  decl.quant.axis = (int)weft_min(weft_max(host_integer(L, index, "axis"), -1), WEFT_MAX_RANK);
  return weft_graph_declare(graph, &decl, &id, error);
}

static weft_status add(lua_State *L, int index, weft_graph *graph, weft_error *error) {
  weft_node node = {.name = name_of(L, index)};
  int64_t stored;
  int count;
  host_read_op(L, index, &node.op, &stored);
  weft_warp warp;
  weft_warp_args args;
  if (node.op.kind == WEFT_WARP) {
    host_read_warp(L, index, &warp, &args);
    node.op.warp = &warp;
    node.op.warp_args = &args;
  }
  node.op.sizes = host_numbers(L, index, "sizes", sizeof(int64_t), false, &count);
  node.inputs = host_numbers(L, index, "inputs", sizeof(int), false, &node.input_count);
  node.outputs = host_numbers(L, index, "outputs", sizeof(int), false, &node.output_count);
  return weft_graph_add(graph, &node, error);
}

static weft_status each(lua_State *L, int list, weft_graph *graph, weft_error *error,
                        weft_status (*take)(lua_State *, int, weft_graph *, weft_error *)) {
  const int top = lua_gettop(L);
  for (int i = 1; lua_rawgeti(L, list, i) != LUA_TNIL; i++) {
    WEFT_TRY(take(L, top + 1, graph, error));
    lua_settop(L, top);
  }
  lua_settop(L, top);
  return WEFT_OK;
}

static void push_step(lua_State *L, const weft_graph *graph, int index) {
  const weft_graph_step *step = &graph->steps[index];
  const weft_warp_node *warp = graph->operators[step->node].warp;
  if (warp)
    host_push_warp(L, &warp->warp, &warp->args);
  else
    host_push_problem(L, &step->move);
  host_set_integer(L, "src", step->src + 1);
  host_set_integer(L, "dst", step->dst + 1);
  lua_newtable(L);
  for (int count = 0; index >= 0; index = graph->steps[index].next) {
    lua_pushinteger(L, graph->steps[index].node + 1);
    lua_rawseti(L, -2, ++count);
  }
  lua_setfield(L, -2, "nodes");
}

static void push_graph(lua_State *L, const weft_graph *graph) {
  lua_newtable(L);
  host_set_integer(L, "arena", graph->arena_size);
  lua_newtable(L);
  for (int i = 0, count = 0; i < graph->step_count; i++) {
    if (graph->steps[i].dead) continue;
    push_step(L, graph, i);
    lua_rawseti(L, -2, ++count);
  }
  lua_setfield(L, -2, "steps");
  lua_newtable(L);
  for (int id = 0; id < graph->value_count; id++) {
    const weft_value *value = &graph->values[id];
    lua_newtable(L);
    host_set_integer(L, "home", value->home + 1);
    host_set_integer(L, "offset", value->offset);
    host_set_list(L, "range", (int64_t[]){value->range.low, value->range.high}, 2);
    host_set_string(L, "dtype", weft_dtype_names[value->decl.tensor.dtype]);
    host_set_list(L, "shape", value->decl.tensor.shape.at,
                  weft_max(value->decl.tensor.shape.count, 0));
    lua_rawseti(L, -2, id + 1);
  }
  lua_setfield(L, -2, "tensors");
}

static int prepare_graph(lua_State *L) {
  weft_graph *graph = weft_graph_create();
  weft_error error = {"out of memory"};
  weft_status status = graph ? each(L, 1, graph, &error, declare) : WEFT_NO_MEMORY;
  if (status == WEFT_OK) status = each(L, 2, graph, &error, add);
  if (status == WEFT_OK) status = weft_graph_prepare(graph, lua_toboolean(L, 3), &error);
  if (status == WEFT_OK) push_graph(L, graph);
  weft_graph_free(graph);
  return status == WEFT_OK ? 1 : host_fail(L, error.message);
}

const luaL_Reg host_graphs[] = {{"prepare_graph", prepare_graph}, {NULL, NULL}};
