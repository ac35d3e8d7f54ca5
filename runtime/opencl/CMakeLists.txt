weft_build_on_demand()

# It finds OpenCL at run time, so it builds anywhere.
find_package(Threads REQUIRED)

file(GLOB texts CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/templates/gpu/*.cl")
list(TRANSFORM texts REPLACE "^.*/([^/]+)\\.cl$" "\\1=\\0")
weft_embed(texts device.h weft_cl_text ${texts})

file(GLOB sources CONFIGURE_DEPENDS *.c ../gpu/*.c)
add_library(weft_opencl_core OBJECT ${sources} texts.c)
target_compile_definitions(weft_opencl_core PRIVATE _POSIX_C_SOURCE=200809L)
target_include_directories(weft_opencl_core PRIVATE .)
target_link_libraries(weft_opencl_core PUBLIC weft_headers Threads::Threads ${CMAKE_DL_LIBS})

add_library(weft_opencl STATIC $<TARGET_OBJECTS:weft_opencl_core>)
target_link_libraries(weft_opencl PUBLIC weft Threads::Threads ${CMAKE_DL_LIBS})
weft_publish(weft_opencl opencl)

if(WEFT_SHARED)
  # The shared runtime hides its internals, so this has a hidden copy of those that it calls.
  add_library(weft_opencl_shared SHARED $<TARGET_OBJECTS:weft_opencl_core>)
  target_link_libraries(weft_opencl_shared PUBLIC weft_shared
                                           PRIVATE weft_core Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(weft_opencl_shared PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(weft_opencl_shared PROPERTIES OUTPUT_NAME weft_opencl INSTALL_RPATH $ORIGIN)
  weft_publish(weft_opencl_shared opencl_shared)
endif()
