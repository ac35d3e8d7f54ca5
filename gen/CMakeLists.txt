weft_build_on_demand()

# These have names of their own, since a parent project may use another Lua. A wheel cannot ask for
# a system package, so it links Lua's archive.
set(hint "On Debian or Ubuntu: apt install liblua5.4-dev lua-argparse lua-dkjson")
if(SKBUILD)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_STATIC_LIBRARY_SUFFIX})
endif()
find_path(WEFT_LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 lua-5.4 lua54)
find_library(WEFT_LUA_LIBRARY NAMES lua5.4 lua-5.4 lua54 lua)
if(WEFT_LUA_INCLUDE_DIR)
  file(STRINGS "${WEFT_LUA_INCLUDE_DIR}/lua.h" is_5_4 REGEX "define LUA_VERSION_NUM[ \t]+504")
endif()
if(NOT is_5_4 OR NOT WEFT_LUA_LIBRARY)
  unset(WEFT_LUA_INCLUDE_DIR CACHE)
  unset(WEFT_LUA_LIBRARY CACHE)
  message(FATAL_ERROR "The generator needs Lua 5.4. ${hint}")
endif()

# Everything that the command reads at run time goes inside it.
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     weft/*.lua host/trial.[ch] host/trial_*.c host/warp_reference.[ch] ../templates/*
     ../runtime/*.[ch] ../bindings/onnx/*.py)
set(resources "")
foreach(name IN LISTS names)
  list(APPEND resources "${name}=${PROJECT_SOURCE_DIR}/${name}")
endforeach()
foreach(module argparse dkjson)
  find_file(WEFT_LUA_${module} ${module}.lua PATHS /usr/local /usr ${CMAKE_PREFIX_PATH}
            PATH_SUFFIXES share/lua/5.4 share/lua/5.3)
  if(NOT WEFT_LUA_${module})
    message(FATAL_ERROR "The generator needs the Lua module ${module}. ${hint}")
  endif()
  list(APPEND resources "gen/${module}.lua=${WEFT_LUA_${module}}")
endforeach()
weft_embed(resources host.h host_resource ${resources})

file(GLOB sources CONFIGURE_DEPENDS host/*.c)
add_executable(weft_generator ${sources} resources.c)
weft_publish(weft_generator generator)
# The expression stops a multi-config build from adding a folder to the path.
set_target_properties(weft_generator PROPERTIES OUTPUT_NAME weft
                                                RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
target_compile_definitions(weft_generator PRIVATE _GNU_SOURCE)
target_include_directories(weft_generator PRIVATE host ../runtime)
target_include_directories(weft_generator SYSTEM PRIVATE "${WEFT_LUA_INCLUDE_DIR}")
target_link_libraries(weft_generator PRIVATE weft_core weft_opencl_core "${WEFT_LUA_LIBRARY}" m ${CMAKE_DL_LIBS})
