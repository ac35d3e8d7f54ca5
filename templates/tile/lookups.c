const int32_t *window = windows;
const uint8_t *bytes = index;
for (int64_t x = 0; x < block; x += ${vector}, window += ${windows}, bytes += ${bytes}) {
  ${body}
}
