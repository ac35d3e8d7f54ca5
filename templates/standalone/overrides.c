/* Each of these takes the place of the runtime's own, which needs a heap or stdio. */

/* A search is this file's kernels, and room for the plan on the caller's stack. */
typedef struct weft_search {
  const struct weft_family *kernels;
  struct weft_plan *room;
} weft_search;

#define WEFT_SEARCH(table)                                                                         \
  (&(weft_search){warp_kernels, &(union {                                                          \
                    char bytes[sizeof(weft_plan) + sizeof(weft_signature)];                        \
                    weft_plan plan;                                                                \
                  }){{0}}.plan})

weft_status weft_plan_stages(weft_plan **plan, const weft_signature *signature,
                              const weft_search *search, weft_error *error) {
  (void)error;
  *plan = search->room;
  memcpy((*plan)->signature, signature->at, signature->length * sizeof(int64_t));
  for (const weft_family *family = search->kernels; family->pattern; family++) {
    (*plan)->stages = family->stages[0];
    if (plan_in_tier(family, WEFT_EXACT, signature)) return WEFT_OK;
    if (plan_in_tier(family, WEFT_FAMILY, signature)) return WEFT_OK;
  }
  return WEFT_NO_KERNEL;
}

void weft_plan_free(weft_plan *plan) {
  (void)plan;
}

/* The library's functions ask for no message. */
void weft_say(weft_error *error, const char *format, ...) {
  (void)error, (void)format;
}

void weft_say_where(weft_error *error, const char *format, ...) {
  (void)error, (void)format;
}

weft_text weft_list_text(const weft_list *list) {
  (void)list;
  return (weft_text){""};
}
