/* Resizes that keep the form of their pixels, which the stages can take as lines of elements. */
#include "warp.h"

#include <math.h>

/* The channels in a line: all of them, 1 if each has a plane, or 0 if rows are not lines. */
static int64_t channels_in_line(const weft_job *job) {
  const weft_batch *src = &job->run->src;
  if (job->whole && src->pixel == src->channels * job->cell_bytes) return src->channels;
  return job->layer_count == 1 && job->together == 1 && src->pixel == job->cell_bytes &&
         job->group.read_count == job->group.count;
}

bool weft_warp_lines(weft_job *job, int64_t top, int64_t bottom) {
  const weft_warp_run *run = job->run;
  const weft_rect window = run->args.window;
  const double *m = job->layers[0].matrix;
  const int64_t channels = channels_in_line(job);
  weft_lines *lines = &job->lines;
  for (ptrdiff_t axis = 0; axis < 2; axis++) {
    lines->origin[axis] = m[3 * axis + 2] / m[8];
    lines->step[axis] = m[4 * axis] / m[8];
    const double reach = fabs(lines->step[axis]) * (double)(axis ? window.height : window.width);
    if (fabs(lines->step[axis]) > WEFT_LINE_STEP || fabs(lines->origin[axis]) + reach > 0x1p28) return false;
  }
  if (!job->filter->chart || !channels || channels > WEFT_LINE_CHANNELS)
    return false;
  lines->extent[0] = (int32_t)run->src.width;
  lines->extent[1] = (int32_t)run->src.height;
  lines->border = run->warp.border;
  lines->channels = (int)channels;
  lines->blend = job->stages->blend[run->warp.dst.dtype];
  lines->same_type = run->warp.src.dtype == run->warp.dst.dtype;
  lines->as_it_is = lines->same_type && run->args.scale.count < 2 &&
                    run->args.bias.count < 2 && weft_number(run->args.scale, 0, 1) == 1 &&
                    weft_number(run->args.bias, 0, 0) == 0 &&
                    (job->taps == 1 || (job->taps == 2 && job->cell_bytes == 1));
  const int64_t most = (lines->as_it_is ? 4 / job->taps / job->cell_bytes : 1) * WEFT_LINE / channels;
  for (lines->column = 0; lines->column < window.width; lines->column += most) {
    lines->count = (int)(weft_min(window.width - lines->column, most) * channels);
    job->filter->chart(lines);
    if (!lines->fits) return false;
    for (int64_t c = 0; c < run->dst.channels; c += channels) {
      const int i = (int)(c % WEFT_SLOTS);
      weft_choose_group(job, c - i);
      weft_write write = weft_write_at(job, window.x + lines->column, window.y + top);
      write.base += i * write.plane, write.scale += i, write.bias += i;
      write.value = job->group.value[i];
      job->filter->resize(lines, &job->group.reads[i].read, &write, top, bottom);
    }
  }
  return true;
}
