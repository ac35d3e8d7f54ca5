# ONNX Runtime hands its functions to the library that it loads, so only its C header is needed.
find_path(WEFT_ONNXRUNTIME_INCLUDE onnxruntime_c_api.h PATH_SUFFIXES onnxruntime onnxruntime/core/session
          DOC "The folder that holds onnxruntime_c_api.h")
if(NOT WEFT_ONNXRUNTIME_INCLUDE)
  message(FATAL_ERROR "WEFT_ONNXRUNTIME needs onnxruntime_c_api.h, from ONNX Runtime 1.24 or later. "
                      "Set WEFT_ONNXRUNTIME_INCLUDE to its folder.")
endif()
find_package(Threads REQUIRED)
include(../adapter/adapter.cmake)

add_library(weft_onnxruntime MODULE chain.c operator.c plans.c)
target_compile_definitions(weft_onnxruntime PRIVATE _POSIX_C_SOURCE=200809L)
target_include_directories(weft_onnxruntime SYSTEM PRIVATE "${WEFT_ONNXRUNTIME_INCLUDE}")
target_link_libraries(weft_onnxruntime PRIVATE weft_adapter Threads::Threads)
# Every session shares one operator domain, which therefore lasts as long as the process.
target_link_options(weft_onnxruntime PRIVATE LINKER:-z,nodelete)
set_target_properties(weft_onnxruntime PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
if(WEFT_INSTALL)
  install(TARGETS weft_onnxruntime LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT weft)
endif()
