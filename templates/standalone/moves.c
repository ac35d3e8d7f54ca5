WEFT_UNUSED static weft_kernel_fn *const EXACT[] = {
    ${rows}
};
#define kernel(entry) (*(entry))
