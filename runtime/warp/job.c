/* Sets a job up: the layers that it samples, and the reads behind each group of output channels. */
#include "warp.h"

static bool is_packed(const weft_job *job, const weft_batch *batch) {
  return batch->channels <= WEFT_SLOTS && batch->channel == job->cell_bytes &&
         batch->pixel == batch->channels * job->cell_bytes;
}

/* Only single channels are sure to have their stages when the strides belie the layout. */
static int channels_at_once(const weft_job *job, const weft_batch *batch) {
  return is_packed(job, batch) && job->filter->packed[batch->channels - 1] ? (int)batch->channels
                                                                           : 1;
}

/* The fast stages read past their taps, unless those are whole words, so a tile near the end of the
 * source does without them. A source that is small beside the output is better copied to where it
 * has room. Only a resize would need that space. */
static bool is_worth_copying(const weft_job *job, const float *matrix, int64_t bytes) {
  const weft_warp_run *run = job->run;
  return matrix[1] != 0 && (job->cell_bytes < 4 || run->src.pixel == 12) &&
         bytes <= (int64_t)sizeof job->copy / 2 &&
         bytes / 64 < run->dst.height * run->dst.width + 64;
}

static weft_layer *add_layer(weft_job *job, const float *matrix, const uint8_t *data,
                             const weft_batch *batch, int64_t image, weft_border border) {
  const weft_range range = batch->range;
  const int64_t run = (int64_t)channels_at_once(job, batch) * job->cell_bytes;
  weft_layer *layer = &job->layers[job->layer_count];
  *layer = (weft_layer){.base = data + image * batch->image,
                        .batch = batch,
                        .border = border,
                        .readable = range.high - image * batch->image,
                        .last_channel = run < batch->channels * job->cell_bytes
                                            ? weft_max((batch->channels - 1) * batch->channel, 0)
                                            : 0,
                        .packed = batch->pixel == run && !job->deep}; /* its pixels may overlap */
  for (int i = 0; i < 9; i++) layer->matrix[i] = matrix[i];
  const int64_t bytes = range.high - range.low;
  const bool small = !job->layer_count && is_worth_copying(job, matrix, bytes);
  if (small || bytes < 4) {
    uint8_t *copy = small ? job->copy : job->tiny[job->layer_count];
    memset(copy + bytes, 0, 4);
    memcpy(copy, data + range.low, (size_t)bytes);
    layer->base = copy - range.low + image * batch->image;
    layer->readable += small ? (int64_t)sizeof job->copy / 2 : 4;
  }
  job->layer_count++;
  return layer;
}

void weft_start_job(weft_job *job, int64_t output) {
  static const uint8_t full[4] = {255, 255, 255, 255};
  const weft_warp_run *run = job->run;
  const weft_warp_args *args = &run->args;
  const float *matrix = args->matrices + 9 * output;
  const int64_t image = weft_image_of(args, output);
  const bool yuv = run->warp.format != WEFT_PLAIN, constant = run->warp.border == WEFT_CONSTANT;
  const weft_border border = yuv && constant ? WEFT_EDGE : run->warp.border;
  job->dst = (uint8_t *)args->dst + output * run->dst.image;
  job->layer_count = 0;
  add_layer(job, matrix, args->src, &run->src, image, border);
  if (yuv) {
    weft_layer *chroma = add_layer(job, matrix, args->chroma, &run->chroma, image, border);
    for (int i = 0; i < 6; i++)
      chroma->matrix[i] = (chroma->matrix[i] - chroma->matrix[6 + i % 3] / 2) / 2;
    job->coverage = (weft_batch){run->src.height, run->src.width, 1, .range = {0, sizeof full}};
    add_layer(job, matrix, full, &job->coverage, 0, constant ? WEFT_CONSTANT : WEFT_EDGE);
  }
  job->group.first = -1;
  weft_choose_group(job, 0);
}

/* Reads `count` channels of a layer into the next slots. Only a plain source has the run's value.
 */
static void add_read(weft_job *job, int index, int64_t channel, int count) {
  const weft_warp_run *run = job->run;
  const weft_layer *layer = &job->layers[index];
  const weft_batch *batch = layer->batch;
  const bool is_signed = run->warp.src.dtype == WEFT_S8;
  weft_group *group = &job->group;
  const int64_t last = layer->readable - channel * batch->channel - 4;
  struct weft_group_read *read = &group->reads[group->read_count++];
  *read = (struct weft_group_read){
      .layer = index,
      .slot = group->slot_count,
      .read = {layer->base + channel * batch->channel, (int32_t)batch->pixel, (int32_t)batch->row,
               (int32_t)weft_min(last, INT32_MAX), count, .flip = is_signed ? 0x80808080 : 0}};
  for (int c = 0; c < count; c++, group->slot_count++) {
    const float value =
        run->warp.format == WEFT_PLAIN ? weft_number(run->args.value, channel + c, 0) : 0;
    uint64_t stored = 0;
    if (value != 0) weft_encode(run->warp.src.dtype, value, &stored, NULL);
    memcpy(read->read.value + (ptrdiff_t)c * job->cell_bytes, &stored, (size_t)job->cell_bytes);
    group->value[group->slot_count] = is_signed ? value + 128 : value;
  }
}

static void add_layer_reads(weft_job *job, int index) {
  const weft_batch *batch = job->layers[index].batch;
  const int count = channels_at_once(job, batch);
  for (int64_t channel = 0; channel < batch->channels; channel += count)
    add_read(job, index, channel, count);
}

void weft_choose_group(weft_job *job, int64_t first) {
  const weft_warp_run *run = job->run;
  const weft_warp_args *args = &run->args;
  weft_group *group = &job->group;
  if (group->first == first) return;
  group->first = first;
  group->count = (int)weft_min(run->dst.channels - first, WEFT_SLOTS);
  group->slot_count = group->read_count = 0;
  const bool all = job->layer_count > 1 || channels_at_once(job, &run->src) == run->src.channels;
  for (int index = 0; all && index < job->layer_count; index++) add_layer_reads(job, index);
  for (int c = 0; job->layer_count > 1 && c < 3; c++)
    group->value[c] = weft_number(args->value, c, 0);

  int64_t channels[WEFT_SLOTS];
  for (int c = 0; c < group->count; c++) {
    channels[c] = args->channels ? args->channels[first + c] : first + c;
    group->slots[c] = all ? (int)channels[c] : c;
    group->scale[c] = weft_number(args->scale, first + c, 1);
    group->bias[c] = weft_number(args->bias, first + c, 0);
    if (run->warp.src.dtype == WEFT_S8) group->bias[c] -= 128 * group->scale[c];
  }
  const bool adjacent = run->src.channel == job->cell_bytes && !job->layers[0].packed;
  for (int c = 0, count; !all && c < group->count; c += count) {
    for (count = 1;
         adjacent && c + count < group->count && channels[c + count] == channels[c] + count;)
      count++;
    add_read(job, 0, channels[c], count);
  }
}

void weft_fill_samples(float *samples, int count, float value) {
  for (int i = 0; i < count; i += WEFT_GRAIN) {
    WEFT_UNROLL(16)
    for (int k = 0; k < WEFT_GRAIN; k++) samples[i + k] = value;
  }
}

void weft_sample_folded(const weft_job *job, const struct weft_group_read *read,
                        weft_sample_fn *stage, const weft_taps *x, const weft_taps *y, int from,
                        int to, weft_samples *out) {
  const int per_word = 4 / job->cell_bytes;
  for (int c = 0; c < read->read.channels && from < to; c += per_word) {
    const int skipped = c * job->cell_bytes;
    weft_read word = read->read;
    word.base += skipped;
    word.last -= skipped;
    word.channels = (int)weft_min(word.channels - c, per_word);
    memcpy(word.value, read->read.value + skipped, 4);
    stage(&word, x, y, from, to, out + read->slot + c);
  }
}
