# Checks and times Weft on this machine's GPU. It needs a C compiler and an OpenCL driver.
#
#   make            check, then bench
#   make check      seeded moves and warps, with the GPU schedules
#   make bench      each case beside a plain kernel and clEnqueueCopyBuffer
#   make cuda       the CUDA launchers against the CPU; it needs nvcc
#   make race       the CUDA launchers beside PyTorch and a copy; it needs nvcc and PyTorch
#
# DEVICE=N picks an OpenCL device. GPUs come first.
DEVICE = 0
MOVES = 300
WARPS = 40
NVCC = nvcc
NVCCFLAGS = -O2 -arch=native
CFLAGS = -O2
CPPFLAGS = -std=c11 -D_DEFAULT_SOURCE -Imade -Iruntime -Iruntime/include -Iruntime/opencl \
  -Itests/support -Ibench/opencl -Igen/host
LDLIBS = -lm -ldl -lpthread

objects = $(patsubst %.c,%.o,$(wildcard $(1)))
weft := $(call objects,runtime/*.c runtime/*/*.c made/stock*.c made/texts.c gen/host/*.c)
support := $(call objects,tests/support/*.c)

.PHONY: all check bench cuda race
all: opencl_sweep opencl_bench
	$(MAKE) check
	$(MAKE) bench

check: opencl_sweep
	./opencl_sweep gpu $(MOVES) $(WARPS) 0 $(DEVICE)

bench: opencl_bench
	./opencl_bench $(DEVICE)

cuda: cuda_check
	./cuda_check

race: cases.so
	python3 bench/race_cuda.py made/cases.json cases.so

opencl_sweep: $(call objects,tests/opencl/*.c) $(support) $(weft)
	$(CC) -o $@ $^ $(LDLIBS)

opencl_bench: $(call objects,bench/opencl/*.c made/cases.c) $(weft)
	$(CC) -o $@ $^ $(LDLIBS)

cuda_check: tests/cuda/check.c made/launched_cuda.cu $(call objects,made/launched*.c) $(support) $(weft)
	$(NVCC) $(NVCCFLAGS) $(filter -I% -D%,$(CPPFLAGS)) -o $@ $^ $(LDLIBS)

cases.so: made/cases_cuda.cu
	$(NVCC) $(NVCCFLAGS) --shared -Xcompiler -fPIC -o $@ $^
