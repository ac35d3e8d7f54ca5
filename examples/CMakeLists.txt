weft_add_kernels(camera INPUT camera.lua)
add_executable(planar planar.c)
target_link_libraries(planar PRIVATE camera)
