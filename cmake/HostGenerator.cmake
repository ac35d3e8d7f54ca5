# In a cross build, builds Weft::generator in a second build, with the build machine's compiler.
include(ExternalProject)

set(folder "${PROJECT_BINARY_DIR}/host")
# An SDK's script may have pointed all of these at the target.
set(on_host "${CMAKE_COMMAND}" -E env --unset=CMAKE_TOOLCHAIN_FILE --unset=CMAKE_PREFIX_PATH
            --unset=MAKEFLAGS)
foreach(variable CC CFLAGS LDFLAGS)
  list(APPEND on_host "${variable}=$ENV{${variable}_FOR_BUILD}")
endforeach()

ExternalProject_Add(
  weft_host_generator
  SOURCE_DIR "${PROJECT_SOURCE_DIR}"
  BINARY_DIR "${folder}"
  CONFIGURE_COMMAND ${on_host} "${CMAKE_COMMAND}" -S <SOURCE_DIR> -B <BINARY_DIR> -G "${CMAKE_GENERATOR}"
                    "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}" -DWEFT_OPENMP=OFF
  BUILD_COMMAND ${on_host} "${CMAKE_COMMAND}" --build <BINARY_DIR> --config Release --target weft_generator
  BUILD_ALWAYS TRUE
  BUILD_BYPRODUCTS "${folder}/bin/weft"
  INSTALL_COMMAND ""
  EXCLUDE_FROM_ALL TRUE)

add_executable(Weft::generator IMPORTED GLOBAL)
set_target_properties(Weft::generator PROPERTIES IMPORTED_LOCATION "${folder}/bin/weft")
add_dependencies(Weft::generator weft_host_generator)
