/* Strides count words. An axis is `before + extent + after` long in the destination. */
typedef WORD word;
typedef struct {
  num extent, src, dst;
  int border;
  num before, after;
} axis;
TABLE axis axes[RANK] = {AXES};

#define MOVE_PARAMS                                                                                \
  GLOBAL const uchar *restrict src_buffer, s64 src_offset, GLOBAL uchar *restrict dst_buffer,      \
      s64 dst_offset, u64 fill

FUNCTION num total(int k) {
  return axes[k].before + axes[k].extent + axes[k].after;
}

/* `outside` means in a constant border. */
typedef struct {
  num from, to;
  bool outside;
} place;

/* The place of index `i`, row-major over the axes from `first` up to `last`. */
FUNCTION place locate(unum i, int first, int last) {
  place p = {0, 0, FILLS};
  UNROLL for (int k = RANK - 1; k >= 0; k--) {
    if (k < first || k >= last) continue;
    num at = k == first ? i : i % (unum)total(k);
    i /= (unum)total(k);
    p.to += at * axes[k].dst;
    at -= axes[k].before;
    if (total(k) != axes[k].extent) {
      p.outside |= axes[k].border == CONSTANT && (unum)at >= (unum)axes[k].extent;
      at = fold(axes[k].border, at, axes[k].extent,
                axes[k].before < axes[k].extent && axes[k].after < axes[k].extent);
    }
    p.from += at * axes[k].src;
  }
  return p;
}

/* The fill as seen from word `i` of a run of whole elements, each of ELEMENT words. */
FUNCTION u64 fill_at(u64 fill, unum i) {
  return fill >> (i % ELEMENT * sizeof(word) % 8 * 8);
}
