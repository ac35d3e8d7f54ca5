weft_add_kernels(overhead_kernels INPUT overheads.lua)
add_executable(overheads overheads.c)
target_include_directories(overheads PRIVATE ../runtime)
target_link_libraries(overheads PRIVATE overhead_kernels)
