for (int64_t i = 0; i < outer; i++) memcpy(dst + i * outer_dst, src + i * outer_src, (size_t)inner);
