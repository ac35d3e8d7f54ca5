for (int64_t i = 0; i < outer; i++) weft_stream_fill(dst + i * outer_dst, fill, inner);
