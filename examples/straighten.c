/* Straightens a quadrilateral of a photo, such as a page or a sign, into a rectangle. */
#include <math.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/warp.h>

enum { CHANNELS = 3, MOST_SIDE = 16384 };

static int fail(const char *subject, const char *reason) {
  fprintf(stderr, "straighten: %s: %s\n", subject, reason);
  return 1;
}

static bool read_point(const char *text, float *point) {
  char *comma, *end;
  point[0] = strtof(text, &comma);
  if (comma == text || *comma != ',') return false;
  point[1] = strtof(comma + 1, &end);
  return end != comma + 1 && !*end;
}

/* The pixels along an edge, counting those at both corners. */
static float edge(const float *from, const float *to) {
  return roundf(hypotf(to[0] - from[0], to[1] - from[1])) + 1;
}

static weft_status straighten(const weft_warp *warp, const float corners[8], const uint8_t *photo,
                              uint8_t *picture, weft_error *error) {
  const float right = (float)warp->dst.width - 1, bottom = (float)warp->dst.height - 1;
  const float rectangle[] = {0, 0, right, 0, right, bottom, 0, bottom};
  float matrix[9];
  weft_plan *plan = NULL;
  weft_status status = weft_matrix_from_points(rectangle, corners, matrix, error);
  if (!status) status = weft_plan_warp(&plan, warp, WEFT_SEARCH(&weft_stock), error);
  if (!status)
    status = weft_run_warp(plan, &(weft_warp_args){photo, picture, .matrices = matrix}, error);
  weft_plan_free(plan);
  return status;
}

int main(int argc, char **argv) {
  if (argc != 7) {
    fputs("Usage: straighten PHOTO OUT.png X,Y X,Y X,Y X,Y\n"
          "The corners go clockwise from the top left.\n",
          stderr);
    return 2;
  }
  float c[8];
  for (ptrdiff_t i = 0; i < 4; i++) {
    if (!read_point(argv[3 + i], c + 2 * i)) return fail(argv[3 + i], "a corner is X,Y");
  }
  /* The longer of two opposite edges sets a side, so that no detail is lost. */
  const float across = fmaxf(edge(c, c + 2), edge(c + 6, c + 4));
  const float down = fmaxf(edge(c, c + 6), edge(c + 2, c + 4));
  if (!(across <= MOST_SIDE && down <= MOST_SIDE)) return fail("the corners", "too far apart");
  const int width = (int)across, height = (int)down;

  int photo_width, photo_height;
  uint8_t *photo = stbi_load(argv[1], &photo_width, &photo_height, NULL, CHANNELS);
  if (!photo) return fail(argv[1], stbi_failure_reason());
  uint8_t *picture = malloc((size_t)width * (size_t)height * CHANNELS);
  const weft_warp warp = {.src = {WEFT_U8, WEFT_NHWC, photo_height, photo_width, CHANNELS},
                          .dst = {WEFT_U8, WEFT_NHWC, height, width, CHANNELS},
                          .border = WEFT_EDGE,
                          .interpolation = WEFT_CUBIC};
  weft_error error = {"out of memory"};
  int status = 0;
  if (!picture || straighten(&warp, c, photo, picture, &error) != WEFT_OK)
    status = fail(argv[1], error.message);
  else if (!stbi_write_png(argv[2], width, height, CHANNELS, picture, 0))
    status = fail(argv[2], "cannot write it");
  free(picture);
  stbi_image_free(photo);
  return status;
}
