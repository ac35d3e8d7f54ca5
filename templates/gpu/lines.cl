/* On a CPU device a work-item is a whole task. The axes before LINE number the rows, and it takes
 * ROWS_EACH of them, or else one of a row's PIECES. The last piece takes the remainder. */

/* Memory as a `type`, at any address. */
#define DEFINE_LOOSE(type)                                                                         \
  typedef struct __attribute__((packed)) {                                                         \
    type value;                                                                                    \
  } loose_##type
#define LOOSE(type, address) ((GLOBAL loose_##type *)(address))->value
DEFINE_LOOSE(word);

/* Moves positions `begin` up to `end` of axis LINE, and all that lies within them. */
FUNCTION void move_line(GLOBAL const uchar *src, GLOBAL uchar *dst, unum row, num begin, num end,
                        bool outside, u64 fill);

KERNEL NAME(MOVE_PARAMS) {
  const unum piece = GROUP_ID % PIECES, first = GROUP_ID / PIECES * ROWS_EACH;
  const num begin = piece * PIECE, end = piece == PIECES - 1 ? total(LINE) : begin + PIECE;
  for (unum row = first; row < min(first + ROWS_EACH, (unum)ROWS); row++) {
    const place p = locate(row, 0, LINE);
    move_line(src_buffer + src_offset + p.from * (num)sizeof(word),
              dst_buffer + dst_offset + p.to * (num)sizeof(word), row, begin, end, p.outside, fill);
  }
}
