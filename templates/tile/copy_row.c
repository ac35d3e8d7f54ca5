if ((last_col + ${cols}) * width < WEFT_STAGE_PITCH) {
  for (int64_t at = 0; at >= 0; at = weft_step(at, ${cols}, last_col)) memcpy(copy + at * width, line + at * width, ${cols} * width);
  continue;
}
${body}
