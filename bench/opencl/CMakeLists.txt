find_package(Python 3.10 COMPONENTS Interpreter)
if(NOT Python_FOUND)
  return()
endif()
set(WEFT_CASES "${PROJECT_SOURCE_DIR}/bench/cases.json" CACHE FILEPATH "The cases of opencl_bench")
add_custom_command(
  OUTPUT cases.c
  COMMAND Python::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/cases.py" "${WEFT_CASES}" cases.c
  DEPENDS cases.py "${WEFT_CASES}"
  VERBATIM)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(opencl_bench ${sources} cases.c "${PROJECT_SOURCE_DIR}/gen/host/warp_reference.c")
target_compile_definitions(opencl_bench PRIVATE _POSIX_C_SOURCE=200809L)
target_include_directories(opencl_bench PRIVATE . "${PROJECT_SOURCE_DIR}/runtime"
                                                "${PROJECT_SOURCE_DIR}/gen/host")
target_link_libraries(opencl_bench PRIVATE Weft::opencl)
