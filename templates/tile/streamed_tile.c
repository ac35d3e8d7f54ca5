${load}
if ((uintptr_t)d % 64 == 0) {
  ${stream}
} else {
  ${store}
}
