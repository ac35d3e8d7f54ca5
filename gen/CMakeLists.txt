set(hint "On Debian or Ubuntu: apt install liblua5.4-dev lua-argparse lua-dkjson")
find_package(Lua 5.4 EXACT QUIET)
if(NOT LUA_FOUND)
  message(FATAL_ERROR "The generator needs Lua 5.4. ${hint}")
endif()

# Everything that the command reads at run time goes inside it.
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     weft/*.lua host/trial.[ch] host/trial_*.c host/warp_reference.[ch] ../templates/*
     ../runtime/*.[ch] ../bindings/onnx/*.py)
foreach(name IN LISTS names)
  list(APPEND paths "${PROJECT_SOURCE_DIR}/${name}")
  string(APPEND listing "${name}=${PROJECT_SOURCE_DIR}/${name}\n")
endforeach()
foreach(module argparse dkjson)
  find_file(WEFT_LUA_${module} ${module}.lua PATHS /usr/local /usr ${CMAKE_PREFIX_PATH}
            PATH_SUFFIXES share/lua/5.4 share/lua/5.3)
  if(NOT WEFT_LUA_${module})
    message(FATAL_ERROR "The generator needs the Lua module ${module}. ${hint}")
  endif()
  list(APPEND paths "${WEFT_LUA_${module}}")
  string(APPEND listing "gen/${module}.lua=${WEFT_LUA_${module}}\n")
endforeach()
file(GENERATE OUTPUT resources.txt CONTENT "${listing}")
add_custom_command(
  OUTPUT resources.c
  COMMAND "${CMAKE_COMMAND}" -DFILES=resources.txt -DOUTPUT=resources.c -DHEADER=host.h -DTYPE=host_resource
          -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  DEPENDS ${paths} "${CMAKE_CURRENT_BINARY_DIR}/resources.txt" "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS host/*.c)
add_executable(weft_generator ${sources} resources.c)
add_executable(Weft::generator ALIAS weft_generator)
set_target_properties(weft_generator PROPERTIES OUTPUT_NAME weft RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_compile_definitions(weft_generator PRIVATE _GNU_SOURCE)
target_include_directories(weft_generator PRIVATE host ../runtime)
target_include_directories(weft_generator SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(weft_generator PRIVATE weft_core weft_opencl_core ${LUA_LIBRARIES} ${CMAKE_DL_LIBS})
