weft_add_kernels(camera INPUT camera.lua)
add_executable(planar planar.c)
target_link_libraries(planar PRIVATE camera)

set(WEFT_EXAMPLE_RECORDING "${CMAKE_CURRENT_SOURCE_DIR}/unrecorded.txt"
    CACHE FILEPATH "What the example `recorded` has kernels for")
weft_add_kernels(seen INPUT "${WEFT_EXAMPLE_RECORDING}")
add_executable(recorded recorded.c)
target_link_libraries(recorded PRIVATE seen)

find_path(STB_INCLUDE stb_image.h PATH_SUFFIXES stb)
find_library(STB stb)
if(STB_INCLUDE AND STB)
  add_executable(straighten straighten.c)
  target_include_directories(straighten SYSTEM PRIVATE "${STB_INCLUDE}")
  target_link_libraries(straighten PRIVATE Weft::weft "${STB}")
endif()
