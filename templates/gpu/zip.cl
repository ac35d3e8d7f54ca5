/* Interleaves, de-interleaves, repeats or reverses. The axes after LINE hold a BLOCK of a few
 * words. Unrolled, their places are constants, so the loop compiles to vector shuffles. */
FUNCTION void move_line(GLOBAL const uchar *src, GLOBAL uchar *dst, unum row, num begin, num end,
                        bool outside, u64 fill) {
  for (s64 i = begin; i < end; i++) {
    word block[BLOCK];
    UNROLL for (int j = 0; j < BLOCK; j++) {
      const place p = locate(j, LINE + 1, RANK);
      block[j] = outside || p.outside
                     ? (word)fill_at(fill, j)
                     : LOOSE(word, (GLOBAL const word *)src + i * axes[LINE].src + p.from);
    }
    UNROLL for (int j = 0; j < BLOCK; j++) {
      const place p = locate(j, LINE + 1, RANK);
      LOOSE(word, (GLOBAL word *)dst + i * axes[LINE].dst + p.to) = block[j];
    }
  }
}
