/* Resizes that keep the form of their pixels, which the stages can take as lines of elements. */
#include "warp.h"

bool weft_warp_lines(weft_job *job, int64_t top, int64_t bottom) {
  const weft_warp_run *run = job->run;
  const weft_rect window = run->args.window;
  const int channels = job->line;
  weft_lines *lines = &job->lines;
  if (!job->filter->resize || !channels) return false;
  lines->matrix = job->layers[0].matrix;
  lines->window = &run->args.window;
  lines->extent[0] = (int32_t)run->src.width;
  lines->extent[1] = (int32_t)run->src.height;
  lines->border = run->warp.border;
  lines->channels = channels;
  lines->reorders = channels > 1 && run->args.channels;
  lines->order = 0;
  for (int c = 0; lines->reorders && c < channels; c++)
    lines->order |= (uint32_t)run->args.channels[c] << 8 * c;
  lines->blend = job->stages->blend[run->warp.dst.dtype];
  lines->cell = (weft_cell)weft_min(run->warp.src.dtype, WEFT_CELL_BYTE);
  lines->same_type = run->warp.src.dtype == run->warp.dst.dtype;
  lines->as_it_is = job->as_it_is && (job->taps == 1 || (job->taps == 2 && job->cell_bytes == 1));
  const int per_word = lines->as_it_is ? (1 << lines->cell) / job->taps : 1;
  /* Pixels of three floats may take four words. */
  const int most = WEFT_LINE * per_word / (channels == 3 && job->cell_bytes > 1 ? 4 : channels);
  for (lines->column = 0; lines->column < window.width; lines->column += most) {
    lines->count = (int)(weft_min(window.width - lines->column, most) * channels);
    job->filtering->chart(lines);
    if (!lines->fits) return false;
    for (int64_t c = 0; c < run->dst.channels; c += channels) {
      const int i = (int)(c % WEFT_SLOTS);
      weft_choose_group(job, c - i);
      weft_write write;
      weft_write_at(job, window.x + lines->column, window.y + top, i, &write);
      job->filter->resize(lines, &job->group.reads[i].read, &write, top, bottom);
    }
  }
  return true;
}
