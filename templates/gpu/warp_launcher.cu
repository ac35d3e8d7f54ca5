__device__ const ${space}::channel ${name}_channels[] = {
    ${channels}
};

cudaError_t ${name}(const void *src, const void *chroma, const void *matrices, const void *index,
                    s64 images, s64 count, void *dst, cudaStream_t stream) {
  if (count < 0 || images < 1 || (!index && images != 1 && images != count))
    return cudaErrorInvalidValue;
  if (count == 0) return cudaSuccess;
  if (!src || !chroma || !matrices || !dst ||
      overlap(src, 0, images * ${src_bytes}, dst, 0, count * ${dst_bytes}) ||
      overlap(chroma, 0, images * ${chroma_bytes}, dst, 0, count * ${dst_bytes}))
    return cudaErrorInvalidValue;
  if ((uintptr_t)src % ${src_align} || (uintptr_t)dst % ${dst_align} ||
      ((uintptr_t)matrices | (uintptr_t)index) % 4)
    return cudaErrorMisalignedAddress;
  void *channels;
  const cudaError_t status = cudaGetSymbolAddress(&channels, ${name}_channels);
  if (status != cudaSuccess) return status;
  const ${space}::settings settings = {
      ${batches}
      0, index ? 0 : -1, images, ${window}};
  return launch(${space}::run, count * ${groups}, ${group}, stream, (const uchar *)src,
                (const uchar *)chroma, (const uchar *)matrices, (const uchar *)index,
                (const ${space}::channel *)channels, (uchar *)dst, settings);
}
