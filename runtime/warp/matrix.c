/* The matrices that every caller needs. */
#include "warp.h"

#include <math.h>

/* Sets the adjugate, and says whether the determinant stands clear of the inputs' rounding. */
static bool adjugate(const double *m, double *out, double *determinant) {
  double magnitude = 0;
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) {
      const int r = (i + 1) % 3 * 3, s = (i + 2) % 3 * 3, c = (j + 1) % 3, d = (j + 2) % 3;
      out[3 * j + i] = m[r + c] * m[s + d] - m[r + d] * m[s + c];
      if (i == 0) magnitude += fabs(m[j]) * (fabs(m[r + c] * m[s + d]) + fabs(m[r + d] * m[s + c]));
    }
  }
  *determinant = m[0] * out[0] + m[1] * out[3] + m[2] * out[6];
  return fabs(*determinant) > 0x1p-23 * magnitude;
}

static bool narrow(const double *m, double divisor, float *out) {
  for (int i = 0; i < 9; i++) {
    if (!(fabs(m[i] / divisor) < 0x1p127)) return false;
  }
  for (int i = 0; i < 9; i++) out[i] = (float)(m[i] / divisor);
  return true;
}

weft_status weft_invert(const float matrix[9], float inverse[9], weft_error *error) {
  if (!matrix || !inverse) return WEFT_REFUSE(error, "invert: an argument is NULL");
  double m[9], result[9], determinant;
  for (int i = 0; i < 9; i++) m[i] = matrix[i];
  if (adjugate(m, result, &determinant) && narrow(result, determinant, inverse)) return WEFT_OK;
  return WEFT_REFUSE(error, "invert: the matrix is singular or not finite");
}

/* The map that takes the three axes and (1, 1, 1) to four points, counted from the last of them. */
static bool basis_of(const float *points, double *m) {
  for (ptrdiff_t i = 0; i < 3; i++) {
    m[i] = (double)points[2 * i] - points[6];
    m[3 + i] = (double)points[2 * i + 1] - points[7];
    m[6 + i] = 1;
  }
  double inverse[9], determinant;
  if (!adjugate(m, inverse, &determinant)) return false;
  for (int i = 0; i < 9; i++) {
    const double weight = inverse[3 * (i % 3) + 2] / determinant;
    if (fabs(weight) < 0x1p-22) return false;
    m[i] *= weight;
  }
  return true;
}

weft_status weft_matrix_from_points(const float from[8], const float to[8], float matrix[9],
                                    weft_error *error) {
  if (!from || !to || !matrix) return WEFT_REFUSE(error, "matrix_from_points: an argument is NULL");
  double a[9], b[9], inverse[9], m[9] = {0}, determinant;
  if (basis_of(from, a) && basis_of(to, b)) {
    adjugate(a, inverse, &determinant);
    for (int i = 0; i < 27; i++) m[i / 3] += b[i / 9 * 3 + i % 3] * inverse[i % 3 * 3 + i / 3 % 3];
    const double at_last =
        m[8]; /* w at the last point, which should be positive for clip_horizon */
    for (int i = 0; i < 9; i += 3) m[i + 2] -= m[i] * from[6] + m[i + 1] * from[7];
    for (int i = 0; i < 6; i++) m[i] += to[6 + i / 3] * m[6 + i % 3];
    if (narrow(m, m[8] / at_last > 1e-6 ? m[8] : at_last, matrix)) return WEFT_OK;
  }
  return WEFT_REFUSE(
      error,
      "matrix_from_points: it is singular: three points lie on a line, or one is not finite");
}

weft_status weft_resize_matrix(const weft_image *src, const weft_image *dst, float matrix[9],
                               weft_error *error) {
  if (!src || !dst || !matrix) return WEFT_REFUSE(error, "resize: an argument is NULL");
  const int64_t least =
      weft_min(weft_min(src->height, src->width), weft_min(dst->height, dst->width));
  const int64_t most =
      weft_max(weft_max(src->height, src->width), weft_max(dst->height, dst->width));
  if (least < 1 || most > WEFT_MAX_SIDE)
    return WEFT_REFUSE(error, "resize: each side must be from 1 to 2^28");
  const double x = (double)src->width / (double)dst->width,
               y = (double)src->height / (double)dst->height;
  narrow((double[]){x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1}, 1, matrix);
  return WEFT_OK;
}

weft_status weft_letterbox(const weft_image *src, const weft_image *dst, bool centred,
                           float matrix[9], weft_rect *window, weft_error *error) {
  if (!window) return WEFT_REFUSE(error, "letterbox: window is NULL");
  WEFT_TRY(weft_resize_matrix(src, dst, matrix, error));
  weft_image picture = *dst;
  if (src->width * dst->height > dst->width * src->height) {
    picture.height = weft_max((2 * src->height * dst->width + src->width) / (2 * src->width), 1);
  } else {
    picture.width = weft_max((2 * src->width * dst->height + src->height) / (2 * src->height), 1);
  }
  *window =
      (weft_rect){centred * (dst->width - picture.width) / 2,
                  centred * (dst->height - picture.height) / 2, picture.width, picture.height};
  return weft_resize_matrix(src, &picture, matrix, error);
}
