static const weft_family warp_kernels[] = {
    ${rows}
    {0},
};
