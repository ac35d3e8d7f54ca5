# The CUDA source runs on an imitation of CUDA, and goes through nvcc where there is one.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  return()
endif()
enable_language(CXX)
# Clang has no half type on x86 before version 15.
include(CheckSourceCompiles)
check_source_compiles(CXX "#include \"${CMAKE_CURRENT_SOURCE_DIR}/mock/cuda_fp16.h\"\nhalf h;\nint main() {}" WEFT_HAS_HALF)
if(NOT WEFT_HAS_HALF)
  return()
endif()

set(manifest "${CMAKE_CURRENT_SOURCE_DIR}/launched.lua")
weft_add_kernels(launched INPUT "${manifest}")
add_custom_command(
  OUTPUT launched_cuda.cu launched_cuda.h
  COMMAND Weft::generator gen "${manifest}" --target cuda -o .
  COMMAND "${CMAKE_COMMAND}" -E touch launched_cuda.cu launched_cuda.h
  DEPENDS "${manifest}" $<TARGET_FILE:Weft::generator>
  VERBATIM)
set_source_files_properties(
  launched_cuda.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-O1;-w;-fno-strict-aliasing")
add_executable(cuda_check check.c launched_cuda.cu)
target_compile_features(cuda_check PRIVATE cxx_std_17)
target_include_directories(cuda_check PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(cuda_check SYSTEM PRIVATE mock)
target_link_libraries(cuda_check PRIVATE launched support Threads::Threads)
add_test(NAME cuda_on_the_host COMMAND cuda_check)

find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC AND NOT CMAKE_C_FLAGS MATCHES sanitize)
  add_test(NAME cuda_compiles COMMAND "${NVCC}" --Werror all-warnings -c launched_cuda.cu -o nvcc.o)
endif()
