# Each engine's adapter includes this.
include_guard(GLOBAL)

add_library(weft_adapter STATIC "${CMAKE_CURRENT_LIST_DIR}/adapter.c")
target_compile_definitions(weft_adapter PRIVATE _XOPEN_SOURCE=700)
target_include_directories(weft_adapter PUBLIC "${CMAKE_CURRENT_LIST_DIR}")
target_link_libraries(weft_adapter PUBLIC Weft::weft ${CMAKE_DL_LIBS})
# An adapter hides its copy of the runtime, since the program may hold another.
target_link_options(weft_adapter INTERFACE LINKER:--exclude-libs,ALL LINKER:--as-needed)
