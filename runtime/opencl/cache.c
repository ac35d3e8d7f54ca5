/* Built programs on disk. An entry is its whole key, the binary, and a checksum of the binary, so
 * neither a clash of names nor damage can hand a driver the wrong bytes. Entries appear by
 * renaming, so processes need no lock. */
#include "device.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ENTRY_BYTES = 256 << 20 };

/* FNV-1a. */
static uint64_t checksum(const void *bytes, size_t size) {
  uint64_t hash = 0xcbf29ce484222325U;
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
  return hash;
}

static char *entry_path(const char *folder, const char *key, const char *suffix) {
  char name[24];
  snprintf(name, sizeof name, "/%016" PRIx64, checksum(key, strlen(key)));
  return WEFT_JOIN(folder, name, suffix);
}

static unsigned char *read_file(const char *path, size_t *size) {
  const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return NULL;
  struct stat about;
  unsigned char *bytes = NULL;
  if (fstat(file, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= MOST_ENTRY_BYTES) {
    *size = (size_t)about.st_size;
    bytes = malloc(*size + 1);
  }
  if (bytes && read(file, bytes, *size) != (ssize_t)*size) free(bytes), bytes = NULL;
  close(file);
  return bytes;
}

unsigned char *weft_cache_read(const char *folder, const char *key, size_t *size) {
  char *path = entry_path(folder, key, ".bin");
  size_t whole = 0;
  unsigned char *entry = path ? read_file(path, &whole) : NULL;
  free(path);
  const size_t key_size = strlen(key) + 1;
  if (entry && whole > key_size + sizeof(uint64_t) && memcmp(entry, key, key_size) == 0) {
    *size = whole - key_size - sizeof(uint64_t);
    if (checksum(entry + key_size, *size) == weft_load64(entry + key_size + *size))
      return memmove(entry, entry + key_size, *size);
  }
  free(entry);
  return NULL;
}

/* Makes the folders that lead to a file. They hold code, so they are the user's alone. */
static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

static bool write_all(int file, const void *bytes, size_t size) {
  return write(file, bytes, size) == (ssize_t)size;
}

void weft_cache_write(const char *folder, const char *key, const unsigned char *binary,
                      size_t size) {
  char *path = entry_path(folder, key, ".bin"), *draft = entry_path(folder, key, ".XXXXXX");
  if (draft) make_folders(draft);
  const int file = path && draft ? mkstemp(draft) : -1;
  if (file >= 0) {
    const uint64_t sum = checksum(binary, size);
    const bool written = write_all(file, key, strlen(key) + 1) && write_all(file, binary, size) &&
                         write_all(file, &sum, sizeof sum);
    if (close(file) != 0 || !written || rename(draft, path) != 0) unlink(draft);
  }
  free(path);
  free(draft);
}
