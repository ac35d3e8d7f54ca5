const int64_t last = last_col + ${cols} - ${step};
if (block != 2 * width || last <= 0) {
  WEFT_UNROLL(4)
  for (int64_t at = 0; at < last_col + ${cols}; at++) memcpy(copy + at * width, line + at * block, (size_t)width);
  continue;
}
/* The last vector takes the gap before each element, as none may follow the row. */
${last}
for (int64_t at = 0; at < last; at += ${step}) {
  ${at}
}
