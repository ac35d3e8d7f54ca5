enum { CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP, TRANSPARENT };

/* The index that position `p` reads on an axis of `n`. A constant border clamps. */
FUNCTION position fold(int border, position p, INDEX n) {
  if (border == CONSTANT || border == EDGE || border == TRANSPARENT || n == 1)
    return p < 0 ? 0 : p < n ? p : n - 1;
  const INDEX period = border == WRAP ? n : border == SYMMETRIC ? 2 * n : 2 * n - 2;
  const position rest = (p < 0 ? ~p : p) % period, q = p < 0 ? period - 1 - rest : rest;
  return q < n ? q : period - (border == SYMMETRIC) - q;
}
