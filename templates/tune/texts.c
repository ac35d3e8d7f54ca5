#include "opencl/device.h"

const weft_cl_text weft_cl_texts[] = {
    ${rows}
    {0}};
