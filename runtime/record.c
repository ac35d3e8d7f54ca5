/* WEFT_RECORD names a file that collects the signature of each problem planned. The file is the
 * only state: it is searched before each append, so planning on every frame does not grow it. */
#include "plan.h"

#include <errno.h>
#include <stdio.h>

/* Whether the file has this line. If not, `*unended` says whether its last line lacks an end. */
static bool has_line(const char *path, const char *wanted, size_t length, bool *unended) {
  FILE *file = fopen(path, "r");
  if (!file) return false;
  char line[WEFT_SIGNATURE_TEXT];
  bool found = false;
  while (!found && fgets(line, sizeof line, file)) {
    const size_t end = strcspn(line, "\r\n");
    *unended = !line[end];
    found = end == length && memcmp(line, wanted, length) == 0;
  }
  fclose(file);
  return found;
}

/* The stream's buffer holds the whole line, so it goes in one write, which no other can split. */
static bool append(const char *path, const weft_signature *signature) {
  char text[WEFT_SIGNATURE_TEXT], buffer[2 * sizeof text];
  const size_t length = weft_print_signature(signature->at, text, sizeof text);
  FILE *file = fopen(path, "a");
  if (!file) return false;
  setvbuf(file, buffer, _IOFBF, sizeof buffer);
  const bool has_past = fseek(file, 0, SEEK_END) == 0 && ftell(file) > 0; /* unlike a pipe */
  bool unended = false;
  const bool there = (has_past && has_line(path, text, length, &unended)) ||
                     fprintf(file, "%s%s\n", unended ? "\n" : "", text) > 0;
  return fclose(file) == 0 && there;
}

weft_status weft_record(const weft_signature *signature, weft_error *error) {
  const char *path = getenv("WEFT_RECORD");
  if (!path || !*path || append(path, signature)) return WEFT_OK;
  return WEFT_FAIL(error, WEFT_NO_RECORD, "WEFT_RECORD: cannot write %.160s: %s", path,
                   strerror(errno));
}
