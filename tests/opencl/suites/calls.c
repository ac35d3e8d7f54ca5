/* Plans on the caller's context, queue, buffers and events, and the errors of each. */
#include "suites.h"

#include <pthread.h>

static cl_context context;
static cl_command_queue queue;
static weft_cl *cl;

static void attach(cl_command_queue_properties properties, weft_cl_schedules schedules) {
  cl_platform_id platform;
  cl_device_id device;
  cr_assert_eq(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
  cr_assert_eq(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, properties, NULL);
  MUST(weft_cl_attach, &cl, queue, &(weft_cl_options){.schedules = schedules});
}

static weft_cl_address place(size_t size, size_t offset) {
  return (weft_cl_address){clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL), offset};
}

static void put(weft_cl_address at, const void *bytes, size_t size) {
  clEnqueueWriteBuffer(queue, at.buffer, CL_TRUE, at.offset, size, bytes, 0, NULL, NULL);
}

static void get(weft_cl_address at, void *bytes, size_t size) {
  clFinish(queue);
  clEnqueueReadBuffer(queue, at.buffer, CL_TRUE, at.offset, size, bytes, 0, NULL, NULL);
}

Test(calls, wait_for_events_and_give_one) {
  attach(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, WEFT_CL_FOR_DEVICE);
  cr_expect(weft_cl_context(cl) == context && weft_cl_queue(cl) == queue);
  const weft_cl_address src = place(20, 3), dst = {src.buffer, 9};
  static const uint8_t input[] = {1, 2, 3, 4, 5, 6};
  cl_event gate = clCreateUserEvent(context, NULL), written, done;
  clEnqueueWriteBuffer(queue, src.buffer, CL_FALSE, src.offset, 6, input, 1, &gate, &written);
  MUST(weft_cl_enqueue, plan_turn(cl), src, dst, &(weft_cl_order){NULL, 1, &written, &done});
  cl_int state;
  clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  cr_expect_gt(state, CL_RUNNING);
  clSetUserEventStatus(gate, CL_COMPLETE);
  uint8_t out[6];
  clEnqueueReadBuffer(queue, dst.buffer, CL_TRUE, dst.offset, 6, out, 1, &done, NULL);
  EXPECT_BYTES(out, 1, 4, 2, 5, 3, 6);
}

Test(calls, with_an_empty_output_still_give_an_event) {
  attach(0, WEFT_CL_FOR_DEVICE);
  weft_cl_plan *plan;
  cl_event done = NULL;
  MUST(weft_cl_plan_move, &plan, cl, &OP(WEFT_TILE, .repeats = L(0)), &TENSOR(U8, 4), NULL);
  MUST(weft_cl_enqueue, plan, (weft_cl_address){0}, (weft_cl_address){0},
       &(weft_cl_order){.done = &done});
  cr_expect_eq(clWaitForEvents(1, &done), CL_SUCCESS);
}

Test(calls, reach_past_32_bits) {
  const int64_t far = ((int64_t)1 << 31) + 8;
  for (weft_cl_schedules kind = WEFT_CL_FOR_GPU; kind <= WEFT_CL_FOR_CPU; kind++) {
    attach(0, kind);
    const weft_cl_address src = place((size_t)far + 3, 0), dst = place(6, 0);
    if (!src.buffer) cr_skip_test("the device has no buffer of 2 GiB");
    put(src, BYTES(1, 2, 3), 3);
    put((weft_cl_address){src.buffer, (size_t)far}, BYTES(4, 5, 6), 3);
    weft_cl_plan *plan;
    MUST(weft_cl_plan_move, &plan, cl, &OP(WEFT_PERMUTE, .perm = L(1, 0)),
         &VIEW(U8, L(2, 3), L(far, 1)), NULL);
    MUST(weft_cl_enqueue, plan, src, dst, NULL);
    uint8_t out[6];
    get(dst, out, 6);
    EXPECT_BYTES(out, 1, 4, 2, 5, 3, 6);
    clReleaseMemObject(src.buffer);
  }
}

typedef struct runner {
  pthread_t thread;
  weft_cl_plan *plan;
  rng r;
  int right; /* the runs that gave this thread's own answer */
} runner;

enum { RUNS = 300 };

static void *run_often(void *argument) {
  runner *self = argument;
  for (int i = 0; i < RUNS; i++) {
    uint8_t in[6], out[6];
    fill_random(&self->r, in, sizeof in);
    self->right += weft_cl_run(self->plan, in, out, NULL) == WEFT_OK &&
                   memcmp(out, BYTES(in[0], in[3], in[1], in[4], in[2], in[5]), 6) == 0;
  }
  return NULL;
}

Test(calls, share_a_plan_between_threads) {
  attach(0, WEFT_CL_FOR_DEVICE);
  weft_cl_plan *plan = plan_turn(cl);
  runner runners[4];
  for (int i = 0; i < COUNT(runners); i++) {
    runners[i] = (runner){.plan = plan, .r = {(uint64_t)i}};
    cr_assert_eq(pthread_create(&runners[i].thread, NULL, run_often, &runners[i]), 0);
  }
  for (int i = 0; i < COUNT(runners); i++) {
    pthread_join(runners[i].thread, NULL);
    cr_expect_eq(runners[i].right, RUNS);
  }
}

Test(errors, of_buffers) {
  attach(0, WEFT_CL_FOR_DEVICE);
  weft_cl_plan *plan = plan_turn(cl);
  const weft_cl_address good = place(4096, 2048);
  EXPECT_FAILS(WEFT_INVALID, "src is too small", weft_cl_enqueue, plan, place(5, 0), good, NULL);
  EXPECT_FAILS(WEFT_INVALID, "dst is too small", weft_cl_enqueue, plan, good, place(6, 1), NULL);
  EXPECT_FAILS(WEFT_INVALID, "too small", weft_cl_enqueue, plan, good, place(6, SIZE_MAX), NULL);
  EXPECT_FAILS(WEFT_INVALID, "src has no buffer", weft_cl_enqueue, plan, (weft_cl_address){0}, good,
               NULL);
  EXPECT_FAILS(WEFT_OVERLAP, "overlap", weft_cl_enqueue, plan, good, good, NULL);
  cl_mem part = clCreateSubBuffer(good.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){2048, 64}, NULL);
  EXPECT_FAILS(WEFT_OVERLAP, "overlap", weft_cl_enqueue, plan, good, (weft_cl_address){part, 5},
               NULL);
  MUST(weft_cl_enqueue, plan, good, (weft_cl_address){part, 6}, NULL);
  clFinish(queue);
  attach(0, WEFT_CL_FOR_DEVICE);
  EXPECT_FAILS(WEFT_INVALID, "another context", weft_cl_enqueue, plan, place(6, 0), good, NULL);
}

Test(errors, of_a_warp) {
  attach(0, WEFT_CL_FOR_GPU);
  const weft_image image = {WEFT_U8, WEFT_NHWC, 2, 3, 1};
  weft_cl_plan *plan;
  MUST(weft_cl_plan_warp, &plan, cl, &(weft_warp){image, .dst = image});
  weft_cl_warp_buffers at = {place(6, 0), .dst = place(6, 0)};
  weft_warp_args args = {.index = (const int32_t[]){1}};
  EXPECT_FAILS(WEFT_INVALID, "index[0] is 1", weft_cl_enqueue_warp, plan, &args, &at, NULL);
  args.index = NULL;
  EXPECT_FAILS(WEFT_INVALID, "matrices is NULL", weft_cl_enqueue_warp, plan, &args, &at, NULL);
  at.matrices = place(35, 0);
  EXPECT_FAILS(WEFT_INVALID, "matrices is too small", weft_cl_enqueue_warp, plan, &args, &at, NULL);
  EXPECT_FAILS(WEFT_INVALID, "a warp's", weft_cl_enqueue, plan, at.src, at.dst, NULL);
}

Test(errors, of_an_allocation) {
  weft_cl_tensor *tensor;
  EXPECT_FAILS(WEFT_NO_MEMORY, "limit for one buffer", weft_cl_tensor_create, &tensor,
               open_with((weft_cl_options){0}), (size_t)1 << 55, NULL);
  cr_expect_null(tensor);
}

Test(errors, of_a_build_come_with_its_log) {
  cl = open_with((weft_cl_options){.build_options = "-Dlocate=1"});
  weft_cl_plan *plan;
  EXPECT_FAILS(WEFT_BUILD_FAILED, "error", weft_cl_plan_move, &plan, cl,
               &OP(WEFT_TILE, .repeats = L(2)), &TENSOR(U8, 4), NULL);
  char log[4096];
  cr_expect_gt(weft_cl_build_log(cl, log, sizeof log), 0);
  cr_expect(strstr(log, "error"), "%s", log);
}

Test(errors, of_a_missing_device) {
  EXPECT_FAILS(WEFT_NO_DEVICE, "no OpenCL device 999", weft_cl_open, &cl, 999, NULL);
  EXPECT_FAILS(WEFT_NO_DEVICE, "no OpenCL device -1", weft_cl_describe, -1, &(weft_cl_info){0});
}
