for (int64_t i = 0; i < outer; i++) weft_stream(dst + i * outer_dst, src + i * outer_src, inner, -1);
