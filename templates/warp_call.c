if (!args) return WEFT_INVALID;
const weft_warp warp = {${src}, ${dst},
                        WEFT_${border}, WEFT_${interpolation}, ${clip_horizon}, WEFT_${format}, WEFT_${yuv}, ${full_range}};
weft_warp_args all = *args;
${defaults}
weft_plan *plan;
weft_status status = weft_plan_warp(&plan, &warp, WEFT_SEARCH(&weft_${library}), NULL);
if (status == WEFT_OK) status = weft_run_warp(plan, &all, NULL);
weft_plan_free(plan);
return status;
