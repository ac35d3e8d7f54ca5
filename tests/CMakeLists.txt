set(WEFT_SWEEP "any;4000" CACHE STRING "The best instruction set to expect, and problems for each")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(support STATIC ${support_sources} ../gen/host/warp_reference.c)
target_include_directories(support PUBLIC support ../gen/host)
target_compile_definitions(support PUBLIC _DEFAULT_SOURCE)
target_link_libraries(support PUBLIC Weft::weft)

add_executable(write_manifest write_manifest.c)
target_link_libraries(write_manifest PRIVATE support)
add_custom_command(OUTPUT listed.lua COMMAND write_manifest listed.lua DEPENDS write_manifest)
weft_add_kernels(listed INPUT "${CMAKE_CURRENT_BINARY_DIR}/listed.lua")

add_executable(sweep sweep.c)
target_link_libraries(sweep PRIVATE listed support)
add_test(NAME sweep COMMAND sweep ${WEFT_SWEEP})

# The rest need Criterion or Python, which a cross build lacks.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_library(CRITERION criterion REQUIRED)
find_package(Threads REQUIRED)
weft_add_kernels(sample INPUT c/sample.lua)
weft_add_kernels(warps INPUT c/warps.lua)
file(GLOB suite_sources CONFIGURE_DEPENDS c/*.c)
add_executable(suites ${suite_sources})
target_include_directories(suites PRIVATE ../runtime)
target_link_libraries(suites PRIVATE sample warps support Threads::Threads ${CRITERION})
# c/heap.c counts allocations and makes them fail.
target_link_options(suites PRIVATE
                    "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free")
add_test(NAME suites COMMAND suites)

add_executable(concurrency concurrency.c)
target_link_libraries(concurrency PRIVATE support Threads::Threads)
add_test(NAME concurrency COMMAND concurrency)
# ThreadSanitizer cannot see a store of over 16 bytes.
add_test(NAME concurrency_portable COMMAND concurrency)
set_tests_properties(concurrency_portable PROPERTIES ENVIRONMENT WEFT_ISA=portable)

# It learns of OpenMP's barriers from Archer, which lies beside Clang's library and off the path.
if(CMAKE_C_FLAGS MATCHES sanitize=thread AND OpenMP_omp_LIBRARY)
  cmake_path(REPLACE_FILENAME OpenMP_omp_LIBRARY libarcher.so OUTPUT_VARIABLE archer)
  set_property(TEST concurrency concurrency_portable APPEND PROPERTY ENVIRONMENT "OMP_TOOL_LIBRARIES=${archer}")
endif()

add_subdirectory(fuzz)
add_subdirectory(opencl)
add_subdirectory(cuda)
