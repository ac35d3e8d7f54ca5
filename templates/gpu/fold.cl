enum { CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP, TRANSPARENT };

/* The index that position `p` reads on an axis of `n`. A constant border clamps. A position that is
 * `near` lies less than `n` outside, and needs no division. */
FUNCTION position fold(int border, position p, INDEX n, bool near) {
  if (border == CONSTANT || border == EDGE || border == TRANSPARENT || n == 1)
    return min(max(p, (position)0), (position)(n - 1));
  const INDEX period = border == WRAP ? n : border == SYMMETRIC ? 2 * n : 2 * n - 2;
  const position mirrored = max(p, -p - (border != REFLECT));
  const position rest = near ? mirrored : mirrored % period;
  if (border == WRAP) return p < 0 ? n - 1 - rest : rest < n ? rest : rest - n;
  return min(rest, period - (border == SYMMETRIC) - rest);
}
