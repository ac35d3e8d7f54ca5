/* Reads a chain, and compiles it for one problem. The graph checks the operators' arguments. */
#include "chain.h"

#include <adapter.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELDS = 4 };

typedef struct field {
  int count;
  int64_t at[CHAIN_MAX_ENDS];
} field;

/* A word, and then lists of numbers with colons between. */
typedef struct line {
  char word[32];
  int count;
  field fields[MAX_FIELDS];
} line;

static const struct form {
  const char *name;
  weft_op_kind kind;
  int variant;        /* its weft_block_mode or weft_border */
  const char *fields; /* after its inputs: n for one number, a for one per axis, m for many */
} forms[] = {
    {"permute", WEFT_PERMUTE, 0, "a"},
    {"depth_to_space_dcr", WEFT_DEPTH_TO_SPACE, WEFT_DCR, "n"},
    {"depth_to_space_crd", WEFT_DEPTH_TO_SPACE, WEFT_CRD, "n"},
    {"space_to_depth_dcr", WEFT_SPACE_TO_DEPTH, WEFT_DCR, "n"},
    {"space_to_depth_crd", WEFT_SPACE_TO_DEPTH, WEFT_CRD, "n"},
    {"tile", WEFT_TILE, 0, "a"},
    {"pad_constant", WEFT_PAD, WEFT_CONSTANT, "aan"},
    {"pad_edge", WEFT_PAD, WEFT_EDGE, "aa"},
    {"pad_reflect", WEFT_PAD, WEFT_REFLECT, "aa"},
    {"pad_wrap", WEFT_PAD, WEFT_WRAP, "aa"},
    {"reshape", WEFT_RESHAPE, 0, "a"},
    {"expand", WEFT_EXPAND, 0, "a"},
    {"slice", WEFT_SLICE, 0, "aaa"},
    {"concat", WEFT_CONCAT, 0, "n"},
    {"split", WEFT_SPLIT, 0, "nm"},
};

/* `out` starts zeroed. Moves `*text` to the start of the next line. */
static bool read_line(line *out, const char **text, weft_error *error) {
  const size_t length = strspn(*text, "abcdefghijklmnopqrstuvwxyz_");
  if (!length || length >= sizeof out->word) return adapter_refuse(error, "it names no operator");
  out->count = 1;
  memcpy(out->word, *text, length);
  const char *at = *text + length;
  while (at += strspn(at, " "), *at && *at != '\n') {
    field *last = &out->fields[out->count - 1];
    if (*at == ':') {
      if (out->count++ == MAX_FIELDS) return adapter_refuse(error, "it has too many lists");
      at++;
      continue;
    }
    char *end;
    errno = 0;
    const int64_t number = strtoll(at, &end, 10);
    if (end == at || errno) return adapter_refuse(error, "it holds what is not a 64-bit integer");
    if (last->count == CHAIN_MAX_ENDS)
      return adapter_refuse(error, "a list has over %d numbers", CHAIN_MAX_ENDS);
    last->at[last->count++] = number;
    at = end;
  }
  *text = at + (*at == '\n');
  return true;
}

static bool has_fields(const line *l, int first, const char *kinds, weft_error *error) {
  const int count = first + (int)strlen(kinds);
  if (l->count != count)
    return adapter_refuse(error, "%s takes %d lists, not %d", l->word, count, l->count);
  for (int k = first; k < count; k++) {
    const char kind = kinds[k - first];
    const int numbers = l->fields[k].count;
    if ((kind == 'n' && numbers != 1) || (kind == 'a' && numbers > WEFT_MAX_RANK))
      return adapter_refuse(error, "list %d of %s cannot hold %d numbers", k + 1, l->word, numbers);
  }
  return true;
}

static weft_list list_of(const field *f) {
  weft_list list = {.count = f->count};
  memcpy(list.at, f->at, (size_t)f->count * sizeof *f->at);
  return list;
}

static bool read_tensors(const chain *c, const field *f, int *ids, weft_error *error) {
  for (int i = 0; i < f->count; i++) {
    if (f->at[i] < 0 || f->at[i] >= c->tensor_count)
      return adapter_refuse(error, "no earlier line makes tensor %" PRId64, f->at[i]);
    ids[i] = (int)f->at[i];
  }
  return true;
}

static void set_arguments(chain_link *link, const struct form *form, const field *f) {
  weft_op *op = &link->op;
  switch (op->kind = form->kind) {
  case WEFT_PERMUTE: op->perm = list_of(f); break;
  case WEFT_TILE: op->repeats = list_of(f); break;
  case WEFT_RESHAPE:
  case WEFT_EXPAND: op->shape = list_of(f); break;
  case WEFT_CONCAT: op->axis = f->at[0]; break;
  case WEFT_SLICE:
    op->start = list_of(&f[0]), op->stop = list_of(&f[1]), op->step = list_of(&f[2]);
    break;
  case WEFT_PAD:
    op->before = list_of(&f[0]), op->after = list_of(&f[1]), link->fill = f[2].at[0];
    op->border = (weft_border)form->variant;
    break;
  case WEFT_SPLIT:
    op->axis = f[0].at[0], link->output_count = f[1].count;
    memcpy(link->sizes, f[1].at, sizeof link->sizes);
    break;
  default: op->block = f->at[0], op->mode = (weft_block_mode)form->variant;
  }
}

static bool add_link(chain *c, const line *l, weft_error *error) {
  const struct form *form = forms, *end = forms + sizeof forms / sizeof *forms;
  while (form < end && strcmp(form->name, l->word) != 0) form++;
  if (form == end) return adapter_refuse(error, "there is no operator %s", l->word);
  if (c->link_count == WEFT_MAX_GRAPH)
    return adapter_refuse(error, "a chain holds at most %d operators", WEFT_MAX_GRAPH);
  chain_link link = {form->name, .input_count = l->fields[0].count, .output_count = 1};
  if (!has_fields(l, 1, form->fields, error) || !read_tensors(c, l->fields, link.inputs, error))
    return false;
  set_arguments(&link, form, &l->fields[1]);
  chain_link *links = realloc(c->links, (size_t)(c->link_count + 1) * sizeof link);
  if (!links) return adapter_refuse(error, "%s", weft_status_text(WEFT_NO_MEMORY));
  c->links = links;
  c->links[c->link_count++] = link;
  c->tensor_count += link.output_count;
  return true;
}

static bool add_input(chain *c, const line *l, weft_error *error) {
  if (c->link_count || c->input_count == CHAIN_MAX_ENDS)
    return adapter_refuse(error, "a chain starts with its inputs, at most %d", CHAIN_MAX_ENDS);
  if (!has_fields(l, 0, "a", error)) return false;
  c->inputs[c->input_count++] = list_of(l->fields);
  c->tensor_count++;
  return true;
}

/* A graph takes its outputs in the order of their numbers. */
static bool add_outputs(chain *c, const line *l, weft_error *error) {
  if (!has_fields(l, 0, "m", error) || !read_tensors(c, l->fields, c->outputs, error)) return false;
  c->output_count = l->fields[0].count;
  for (int i = 0; i < c->output_count; i++) {
    if (c->outputs[i] < (i ? c->outputs[i - 1] + 1 : c->input_count))
      return adapter_refuse(error, "outputs must be tensors that operators make, in rising order");
  }
  return true;
}

static bool add_line(chain *c, const line *l, weft_error *error) {
  if (c->output_count) return adapter_refuse(error, "it follows the outputs");
  if (!strcmp(l->word, "input")) return add_input(c, l, error);
  return strcmp(l->word, "output") ? add_link(c, l, error) : add_outputs(c, l, error);
}

bool chain_parse(chain *out, const char *text, weft_error *error) {
  for (int number = 1; *text; number++) {
    line l = {0};
    weft_error cause;
    if (!read_line(&l, &text, &cause) || !add_line(out, &l, &cause))
      return adapter_refuse(error, "line %d of its chain is damaged: %s", number, cause.message);
  }
  return out->output_count || adapter_refuse(error, "its chain is damaged: it has no outputs");
}

void chain_free(chain *c) {
  free(c->links);
}

/* Arguments may have been worked out from the sizes that were fixed, so those must not change. */
static bool fits(const weft_list *wanted, const weft_list *shape, int input, weft_error *error) {
  if (shape->count != wanted->count) {
    return adapter_refuse(error, "input %d has %d axes, but its chain takes %d", input,
                          shape->count, wanted->count);
  }
  for (int k = 0; k < shape->count; k++) {
    if (wanted->at[k] == CHAIN_OPEN || wanted->at[k] == shape->at[k]) continue;
    return adapter_refuse(
        error, "axis %d of input %d has extent %" PRId64 ", but its chain takes %" PRId64, k, input,
        shape->at[k], wanted->at[k]);
  }
  return true;
}

static bool declare_tensors(weft_graph *graph, const chain *c, chain_problem problem,
                            weft_error *error) {
  for (int i = 0, outputs = 0; i < c->tensor_count; i++) {
    weft_decl decl = {.tensor = {problem.dtype, .shape.count = WEFT_INFER}};
    if (i < c->input_count) {
      if (!fits(&c->inputs[i], &problem.shapes[i], i, error)) return false;
      decl.role = WEFT_ROLE_INPUT, decl.tensor.shape = problem.shapes[i];
    } else if (outputs < c->output_count && c->outputs[outputs] == i) {
      decl.role = WEFT_ROLE_OUTPUT, outputs++;
    }
    if (weft_graph_declare(graph, &decl, &(int){0}, error) != WEFT_OK) return false;
  }
  return true;
}

static bool add_operator(weft_graph *graph, const chain_link *link, int first_output, int width,
                         weft_error *error) {
  const int8_t s8 = (int8_t)link->fill;
  const int16_t s16 = (int16_t)link->fill;
  const int32_t s32 = (int32_t)link->fill;
  if ((width == 1 ? s8 : width == 2 ? s16 : width == 4 ? s32 : link->fill) != link->fill)
    return adapter_refuse(error, "its chain has a fill that is wider than %d bytes", width);
  const void *fills[] = {[1] = &s8, [2] = &s16, [4] = &s32, [8] = &link->fill};
  int outputs[CHAIN_MAX_ENDS];
  for (int i = 0; i < link->output_count; i++) outputs[i] = first_output + i;
  weft_node node = {link->name,         link->op,     link->input_count,
                    link->output_count, link->inputs, outputs};
  node.op.sizes = link->sizes;
  node.op.stored = link->op.kind == WEFT_PAD ? fills[width] : NULL;
  return weft_graph_add(graph, &node, error) == WEFT_OK;
}

weft_graph *chain_compile(const chain *c, chain_problem problem, const weft_search *search,
                          weft_error *error) {
  weft_graph *graph = weft_graph_create();
  bool ok = graph ? declare_tensors(graph, c, problem, error)
                  : adapter_refuse(error, "%s", weft_status_text(WEFT_NO_MEMORY));
  for (int n = 0, next = c->input_count; ok && n < c->link_count; n++) {
    ok = add_operator(graph, &c->links[n], next, weft_dtype_width(problem.dtype), error);
    next += c->links[n].output_count;
  }
  const weft_graph_options options = {.callers_arena = true};
  if (ok && weft_graph_compile(graph, search, &options, error) == WEFT_OK) return graph;
  weft_graph_free(graph);
  return NULL;
}
