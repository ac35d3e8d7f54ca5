# It finds OpenCL at run time, so it builds anywhere.
find_package(Threads REQUIRED)

file(GLOB texts CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/templates/gpu/*.cl")
set(listing "")
foreach(path IN LISTS texts)
  cmake_path(GET path STEM name)
  string(APPEND listing "${name}=${path}\n")
endforeach()
file(GENERATE OUTPUT texts.txt CONTENT "${listing}")
add_custom_command(
  OUTPUT texts.c
  COMMAND "${CMAKE_COMMAND}" -DFILES=texts.txt -DOUTPUT=texts.c -DHEADER=device.h -DTYPE=weft_cl_text
          -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  DEPENDS ${texts} "${CMAKE_CURRENT_BINARY_DIR}/texts.txt" "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c ../gpu/*.c)
add_library(weft_opencl_core OBJECT ${sources} texts.c)
target_compile_definitions(weft_opencl_core PRIVATE _POSIX_C_SOURCE=200809L)
target_include_directories(weft_opencl_core PRIVATE .)
target_link_libraries(weft_opencl_core PUBLIC weft_headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(weft_opencl STATIC $<TARGET_OBJECTS:weft_opencl_core>)
add_library(Weft::opencl ALIAS weft_opencl)
set_target_properties(weft_opencl PROPERTIES EXPORT_NAME opencl)
target_link_libraries(weft_opencl PUBLIC weft Threads::Threads ${CMAKE_DL_LIBS})
