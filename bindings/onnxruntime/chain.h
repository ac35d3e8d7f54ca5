/* A chain is what a custom node does, for tensors of any type and of the sizes that it leaves open.
 * docs/engines.md defines its text, and bindings/onnx/weft_onnx/chain.py writes it. */
#ifndef WEFT_CHAIN_H
#define WEFT_CHAIN_H

#include <weft/graph.h>

enum {
  CHAIN_MAX_ENDS = 64, /* inputs or outputs, of a chain or of one of its links */
  CHAIN_OPEN = -1      /* an input's size that may be any */
};

typedef struct chain_link {
  const char *name;
  weft_op op;
  int input_count, output_count;
  int inputs[CHAIN_MAX_ENDS];
  int64_t sizes[CHAIN_MAX_ENDS]; /* a split's */
  int64_t fill;                  /* a constant pad's element, as a signed integer of its width */
} chain_link;

/* Tensors are numbered as they appear: the inputs, and then the outputs of each link. */
typedef struct chain {
  int input_count, output_count, link_count, tensor_count;
  weft_list inputs[CHAIN_MAX_ENDS];
  int outputs[CHAIN_MAX_ENDS];
  chain_link *links;
} chain;

/* The inputs of one run. */
typedef struct chain_problem {
  weft_dtype dtype;
  const weft_list *shapes;
} chain_problem;

/* `out` starts zeroed. Free it even if this fails. */
bool chain_parse(chain *out, const char *text, weft_error *error);
void chain_free(chain *c);

/* A graph whose tensors have the chain's numbers, and whose runs bring an arena; or NULL. */
weft_graph *chain_compile(const chain *c, chain_problem problem, const weft_search *search,
                          weft_error *error);

#endif
