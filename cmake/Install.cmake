# Installs the libraries, the command and the files that find them, and packs those as a .deb.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME weft)
if(SKBUILD)
  # In a wheel they go under the environment's prefix, and not beside the module.
  install(CODE "set(CMAKE_INSTALL_PREFIX [[${SKBUILD_DATA_DIR}]])")
endif()

# The package finds the command by itself, so that a cross build can use another.
get_property(libraries GLOBAL PROPERTY WEFT_PUBLISHED)
list(REMOVE_ITEM libraries weft_generator)
install(TARGETS ${libraries} EXPORT WeftTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY runtime/include/weft TYPE INCLUDE)

set(documents "${CMAKE_INSTALL_DATAROOTDIR}/doc/weft")
install(FILES LICENSE DESTINATION "${documents}" RENAME copyright)
if(TARGET weft_generator)
  install(TARGETS weft_generator)
  # The notices of what the command embeds, from where Debian keeps them.
  foreach(package liblua5.4-dev lua-argparse lua-dkjson)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION "${documents}"
            RENAME copyright.${package} OPTIONAL)
  endforeach()
endif()

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/Weft")
configure_package_config_file(cmake/WeftConfig.cmake.in package/WeftConfig.cmake
                              INSTALL_DESTINATION "${package}" PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(package/WeftConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT WeftTargets NAMESPACE Weft:: DESTINATION "${package}")
install(FILES cmake/WeftKernels.cmake "${PROJECT_BINARY_DIR}/package/WeftConfig.cmake"
              "${PROJECT_BINARY_DIR}/package/WeftConfigVersion.cmake" DESTINATION "${package}")

# A pkg-config file that still holds when the prefix moves. ARGN is what the library's archive needs.
function(install_pkg_config library description requires)
  file(RELATIVE_PATH to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  cmake_path(APPEND includedir "\${prefix}" "${CMAKE_INSTALL_INCLUDEDIR}")
  cmake_path(APPEND libdir "\${prefix}" "${CMAKE_INSTALL_LIBDIR}")
  set(public "")
  set(private "")
  if(TARGET ${library}_shared)
    list(JOIN ARGN " " private)
  else()
    list(JOIN ARGN " " public)
  endif()
  set(file "${PROJECT_BINARY_DIR}/package/${library}.pc")
  configure_file(cmake/weft.pc.in "${file}" @ONLY)
  install(FILES "${file}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

install_pkg_config(weft "${PROJECT_DESCRIPTION}" "" ${core_libraries})
install_pkg_config(weft_core "Weft without stock kernels" "" ${core_libraries})
install_pkg_config(weft_portable "Weft with portable stock kernels" "" ${core_libraries})
install_pkg_config(weft_opencl "Weft on OpenCL devices" weft -lpthread -ldl)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME weft)
  set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
  set(CPACK_PACKAGE_CONTACT "The Weft authors")
  set(CPACK_PACKAGE_DESCRIPTION "The weft command, and the runtime's libraries, headers and CMake package.")
  set(CPACK_STRIP_FILES TRUE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS TRUE)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS TRUE)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev | libc-dev")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.22), ocl-icd-libopencl1, pkgconf, python3-venv")
  include(CPack)
endif()
