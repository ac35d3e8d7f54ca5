if (${when} && col * width % 64 < ${cols} * width) {
  for (int i = 0; i < ${rows}; i++) WEFT_PREFETCH(s, ${offset});
}
