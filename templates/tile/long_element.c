${first}
/* The middle is aligned, and both ends overlap it. */
WEFT_UNROLL(2)
for (int64_t x = ${unit} * weft_to_aligned(d, ${piece}, ${unit}); x < width - ${piece}; x += ${piece}) {
  ${middle}
}
${last}
