/* Finds the schedules that a sweep chose for this device. */
#include "plan.h"

#include "../plan.h"

static weft_status add_table(weft_cl *cl, const weft_table *table, weft_error *error) {
  for (const weft_cl_tuning *tuning = cl->tunings; tuning; tuning = tuning->next) {
    if (tuning->table == table) return WEFT_OK;
  }
  WEFT_TRY(weft_check_search(WEFT_SEARCH(table), &(weft_isa){WEFT_ISA_BEST}, error));
  weft_cl_tuning *added = malloc(sizeof *added);
  if (!added) return WEFT_OUT_OF_MEMORY(error);
  *added = (weft_cl_tuning){cl->tunings, table};
  cl->tunings = added;
  return WEFT_OK;
}

weft_status weft_cl_use_tuning(weft_cl *cl, const weft_table *table, weft_error *error) {
  if (!cl || !table) return WEFT_REFUSE(error, "%s is NULL", cl ? "table" : "cl");
  pthread_mutex_lock(&cl->lock);
  const weft_status status = add_table(cl, table, error);
  pthread_mutex_unlock(&cl->lock);
  return status;
}

static const char *tuned_knobs(const weft_cl_plan *plan) {
  weft_cl *cl = plan->cl;
  pthread_mutex_lock(&cl->lock);
  const weft_cl_tuning *tuning = cl->tunings;
  pthread_mutex_unlock(&cl->lock);
  char signature[WEFT_SIGNATURE_TEXT];
  weft_cl_plan_signature(plan, signature, sizeof signature);
  for (; tuning; tuning = tuning->next) {
    for (size_t i = 0; i < tuning->table->tuned_count; i++) {
      const weft_tuned *row = &tuning->table->tuned[i];
      if (row->for_cpu == cl->traits.cpu && strcmp(row->signature, signature) == 0 &&
          strcmp(row->device, cl->info.name) == 0)
        return row->knobs;
    }
  }
  return "";
}

void weft_cl_set_knobs(weft_cl_plan *plan, const char *knobs) {
  plan->knobs = knobs ? knobs : tuned_knobs(plan);
  plan->traits = plan->cl->traits;
  plan->traits.knobs = weft_parse_knobs(plan->knobs);
}

const char *weft_cl_plan_knobs(const weft_cl_plan *plan) {
  return plan->knobs;
}
