weft_build_on_demand()

add_library(weft_headers INTERFACE)
target_include_directories(weft_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
weft_publish(weft_headers headers)

# The core has no generated code, so the generator can link it.
file(GLOB sources CONFIGURE_DEPENDS *.c graph/*.c warp/*.c)
add_library(weft_core_objects OBJECT ${sources})
target_link_libraries(weft_core_objects PRIVATE weft_headers)
if(WEFT_OPENMP AND OpenMP_C_FOUND)
  target_link_libraries(weft_core_objects PRIVATE OpenMP::OpenMP_C)
endif()

# Cold code is compiled for size. Most of the scheduler is not: -Os would double its time.
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  set(optimised "$<NOT:$<CONFIG:Debug,MinSizeRel,None>>")
  target_compile_options(weft_core_objects PRIVATE -ffunction-sections -fdata-sections $<${optimised}:-O2>)
  # It has no loop hot enough to repay padding, or copies of its branches and functions.
  target_compile_options(weft_core_objects PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-align-jumps -fno-align-loops -fno-inline-functions
                         --param=max-jump-thread-duplication-stmts=0>)
  list(FILTER sources INCLUDE REGEX "/(graph/[a-z_]+|compose|dtype|error|lower|record|shape|signature|threads|check|matrix|fit_blocks|fit_zip|borders)\\.c$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<${optimised}:-Os>)
  # Its tables are built by loops that vectorise.
  set_source_files_properties(fit_shuffle.c PROPERTIES COMPILE_OPTIONS $<${optimised}:-O3>)
endif()

# Both sets of stock kernels share the portable code, each under its own table.
weft_generate(stock stock "${CMAKE_CURRENT_BINARY_DIR}/stock" COMMAND stock)
list(FILTER stock EXCLUDE REGEX "_(portable|planned)\\.c$")
add_library(weft_vector_objects OBJECT ${stock})
weft_generate(portable stock "${CMAKE_CURRENT_BINARY_DIR}/portable" COMMAND stock --target portable)
list(FILTER portable INCLUDE REGEX "(\\.stamp|_portable\\.c)$")
add_library(weft_portable_objects OBJECT ${portable})
foreach(target weft_vector_objects weft_portable_objects)
  target_link_libraries(${target} PRIVATE weft_headers)
endforeach()

# Each of these is a whole runtime: the core, and the given stock kernels.
function(add_runtime target name type)
  add_library(${target} ${type} $<TARGET_OBJECTS:weft_core_objects> ${ARGN})
  target_link_libraries(${target} PUBLIC weft_headers PRIVATE ${core_libraries})
  weft_publish(${target} ${name})
endfunction()

set(all_stock $<TARGET_OBJECTS:weft_vector_objects> $<TARGET_OBJECTS:weft_portable_objects>)
add_runtime(weft weft STATIC ${all_stock})
add_runtime(weft_core core STATIC)
add_runtime(weft_portable portable STATIC
            "${CMAKE_CURRENT_BINARY_DIR}/portable/stock.c" $<TARGET_OBJECTS:weft_portable_objects>)
if(WEFT_SHARED)
  add_runtime(weft_shared shared SHARED ${all_stock})
  set_target_properties(weft_shared PROPERTIES OUTPUT_NAME weft)
endif()
