/* Names a CPU from its own registers. An emulator answers those for the CPU that it plays, while
 * /proc/cpuinfo may be the host's. */
#include "trial.h"

#include <stdio.h>

#if defined(WEFT_X86)
#include <cpuid.h>

/* Virtual machines give several generations one brand, so the family and the model follow it. */
void trial_cpu_name(char *name, size_t size) {
  unsigned words[13] = {0}, version = 0, unused;
  for (unsigned i = 0; i < 3; i++)
    __get_cpuid(0x80000002 + i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2],
                &words[4 * i + 3]);
  __get_cpuid(1, &version, &unused, &unused, &unused);
  const char *brand = (const char *)words;
  brand += strspn(brand, " ");
  int length = (int)strlen(brand);
  while (length && brand[length - 1] == ' ') length--;
  snprintf(name, size, "%.*s (family %u, model %u)", length, brand,
           (version >> 8 & 15) + (version >> 20 & 255),
           (version >> 4 & 15) | (version >> 12 & 240));
}

#elif defined(WEFT_ARM) && defined(__linux__)
#include <sys/auxv.h>

void trial_cpu_name(char *name, size_t size) {
  uint64_t id = 0;
  if (getauxval(AT_HWCAP) & HWCAP_CPUID) __asm__ volatile("mrs %0, midr_el1" : "=r"(id));
  snprintf(name, size, "AArch64 (implementer 0x%02x, part 0x%03x)", (unsigned)(id >> 24 & 0xff),
           (unsigned)(id >> 4 & 0xfff));
}

#else
#include <sys/utsname.h>

void trial_cpu_name(char *name, size_t size) {
  struct utsname system = {0};
  uname(&system);
  snprintf(name, size, "%s", system.machine);
}
#endif
