if (!ahead) continue;
${block}
/* The next block writes on along these rows. */
for (int64_t at = 0; at < ${moved} * width; at += 64) {
  for (int i = 0; i < ${cols}; i++) WEFT_PREFETCH(block_dst, ${offset} + ${moved} * width + at + 63);
}
