add_library(opencl_harness STATIC harness.c)
target_link_libraries(opencl_harness PUBLIC Weft::opencl support)
add_executable(opencl_sweep sweep.c)
target_link_libraries(opencl_sweep PRIVATE opencl_harness)

# The suites call OpenCL as a user's program does, so they need its headers.
find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS suites/*.c)
add_executable(opencl_suites ${sources} ../c/common.c)
target_include_directories(opencl_suites PRIVATE ../c)
target_link_libraries(opencl_suites PRIVATE Weft::opencl support OpenCL::OpenCL ${CRITERION})

# Drivers keep memory until the process ends, which is no leak of ours.
function(add_opencl_test name)
  add_test(NAME opencl_${name} COMMAND ${ARGN})
  set_tests_properties(opencl_${name} PROPERTIES ENVIRONMENT
    "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl;WEFT_CACHE=;ASAN_OPTIONS=detect_leaks=0")
endfunction()

add_opencl_test(suites opencl_suites)
if(CMAKE_C_FLAGS MATCHES sanitize)
  return()
endif()
# Each problem builds a program, which takes PoCL about half a second.
list(GET WEFT_SWEEP 1 count)
math(EXPR moves "${count} / 100")
math(EXPR warps "${count} / 500")
add_opencl_test(gpu_schedules opencl_sweep gpu ${moves} ${warps})
add_opencl_test(cpu_schedules opencl_sweep cpu ${moves} ${warps})

# Oclgrind reports a race or a stray access in its output, and not in its status.
find_program(OCLGRIND oclgrind)
if(OCLGRIND)
  set(watched "${OCLGRIND}" --data-races --uniform-writes --check-api $<TARGET_FILE:opencl_sweep>)
  add_opencl_test(gpu_schedules_watched ${watched} gpu 120 ${warps} 1)
  add_opencl_test(cpu_schedules_watched ${watched} cpu 100 0 1)
  set_tests_properties(opencl_gpu_schedules_watched opencl_cpu_schedules_watched PROPERTIES
                       FAIL_REGULAR_EXPRESSION "Invalid|[Dd]ata race|divergence|Oclgrind|OCLGRIND")
endif()
