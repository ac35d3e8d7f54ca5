# The preset `fuzz` links and runs these. The others only compile them, to keep them current.
set(WEFT_FUZZ_SECONDS 0 CACHE STRING "How long each fuzzer runs, or 0 to link none")

set(fuzzers moves warps graphs signatures inputs)
foreach(name draw ${fuzzers})
  add_library(fuzzing_${name} OBJECT ${name}.c)
  target_include_directories(fuzzing_${name} PRIVATE ../../runtime)
  target_link_libraries(fuzzing_${name} PUBLIC support)
endforeach()

find_package(Lua 5.4 EXACT REQUIRED)
target_include_directories(fuzzing_inputs SYSTEM PUBLIC ${LUA_INCLUDE_DIR})
target_compile_definitions(fuzzing_inputs PUBLIC _GNU_SOURCE)

if(NOT WEFT_FUZZ_SECONDS)
  return()
endif()

# Instrumenting the stock kernels takes many minutes. Guard pages catch their stray accesses.
# The naive loops would slow each run, and their coverage says nothing.
foreach(target weft weft_vector_objects weft_portable_objects support)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
  endif()
endforeach()

foreach(name IN LISTS fuzzers)
  add_executable(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE fuzzing_${name} fuzzing_draw)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# This one holds the whole command.
target_sources(fuzz_inputs PRIVATE ../../gen/host/main.c
               "$<FILTER:$<TARGET_OBJECTS:weft_generator>,EXCLUDE,/main[.]c>")
target_compile_definitions(fuzz_inputs PRIVATE main=command_main)
target_include_directories(fuzz_inputs PRIVATE ../../runtime)
target_link_libraries(fuzz_inputs PRIVATE Weft::opencl ${LUA_LIBRARIES})
target_link_options(fuzz_inputs PRIVATE "LINKER:--wrap=lua_close")

# A run keeps what it learns in corpus/NAME, and writes an input that fails beside that folder.
function(add_run name fuzzer)
  set(here "${CMAKE_CURRENT_SOURCE_DIR}")
  if(EXISTS "${here}/seeds/${name}")
    set(seeds "-dict=${here}/words.dict" "${here}/seeds/${name}")
  endif()
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
  add_test(NAME fuzz_${name} COMMAND fuzz_${fuzzer} -max_total_time=${WEFT_FUZZ_SECONDS} -max_len=600
           -len_control=0 -timeout=60 -artifact_prefix=corpus/${name}- corpus/${name} ${seeds})
  set_tests_properties(fuzz_${name} PROPERTIES ENVIRONMENT "WEFT_FUZZ_SCRIPT=${here}/${name}.lua")
endfunction()

foreach(name IN LISTS fuzzers)
  add_run(${name} ${name})
endforeach()
add_run(tuning inputs)
