const weft_op op = {${fields}};
const weft_tensor tensor = {.dtype = WEFT_${dtype}, .shape = ${shape}};
weft_plan *plan;
weft_status status = weft_plan_move(&plan, &op, &tensor, NULL, WEFT_SEARCH(&weft_${library}, &weft_stock), NULL);
if (status == WEFT_OK) status = weft_run(plan, src, dst);
weft_plan_free(plan);
return status;
