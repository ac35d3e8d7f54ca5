add_library(weft_headers INTERFACE)
add_library(Weft::headers ALIAS weft_headers)
target_include_directories(weft_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# The core has no generated code, so the generator can link it.
file(GLOB sources CONFIGURE_DEPENDS *.c graph/*.c warp/*.c)
add_library(weft_core OBJECT ${sources})
target_link_libraries(weft_core PUBLIC weft_headers m $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
