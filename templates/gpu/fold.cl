typedef INDEX num;
typedef unsigned INDEX unum;

enum { CONSTANT, EDGE, REFLECT, SYMMETRIC, WRAP, TRANSPARENT };

/* The index that position `p` reads on an axis of `n`. A constant border clamps. */
FUNCTION num fold(int border, num p, num n) {
  if (border == CONSTANT || border == EDGE || border == TRANSPARENT || n == 1)
    return p < 0 ? 0 : p < n ? p : n - 1;
  const num period = border == WRAP ? n : border == SYMMETRIC ? 2 * n : 2 * n - 2;
  const num rest = (unum)(p < 0 ? ~p : p) % (unum)period, q = p < 0 ? period - 1 - rest : rest;
  return border == WRAP || q < n ? q : period - (border == SYMMETRIC) - q;
}
