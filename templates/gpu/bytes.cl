DEFINE_LOOSE(uchar);
DEFINE_LOOSE(ushort);
DEFINE_LOOSE(uint);
DEFINE_LOOSE(ulong);
DEFINE_LOOSE(ulong2);
DEFINE_LOOSE(ulong4);
DEFINE_LOOSE(ulong8);

#define PUT(type, at) LOOSE(type, dst + (at)) = fills ? (type)(fill) : LOOSE(type, src + (at))
#define PUT_ENDS(type)                                                                             \
  if (count >= (num)sizeof(type)) {                                                                \
    PUT(type, 0);                                                                                  \
    if (count > (num)sizeof(type)) PUT(type, count - sizeof(type));                                \
    return;                                                                                        \
  }

/* Copies or fills `count` bytes in the widest vectors that fit, overlapping at the end. */
FUNCTION void put_bytes(GLOBAL const uchar *src, GLOBAL uchar *dst, num count, bool fills,
                        u64 fill) {
  if (count > 128) {
    PUT(ulong8, 0);
    /* A copy goes on from a cache line's start. A fill must keep in step with its elements. */
    const num start = fills ? 64 : 64 - (size_t)dst % 64;
    for (num at = start; at < count - 64; at += 64) PUT(ulong8, at);
    PUT(ulong8, count - 64);
    return;
  }
  PUT_ENDS(ulong8)
  PUT_ENDS(ulong4)
  PUT_ENDS(ulong2)
  PUT_ENDS(ulong)
  PUT_ENDS(uint)
  PUT_ENDS(ushort)
  PUT_ENDS(uchar)
}
