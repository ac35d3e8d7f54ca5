add_library(opencl_harness STATIC harness.c)
target_link_libraries(opencl_harness PUBLIC Weft::opencl support)
add_executable(opencl_sweep sweep.c)
target_link_libraries(opencl_sweep PRIVATE opencl_harness)
