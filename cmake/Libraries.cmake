# How Weft's own libraries are named, what they embed, and what they link.

# Gives `target` one name for add_subdirectory and find_package alike, and lists it for installing.
function(weft_publish target name)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_executable(Weft::${name} ALIAS ${target})
  else()
    add_library(Weft::${name} ALIAS ${target})
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(type STREQUAL SHARED_LIBRARY)
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${minor_version})
  endif()
  if(type MATCHES "STATIC|SHARED")
    set_target_properties(${target} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                                               LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  endif()
  set_property(GLOBAL APPEND PROPERTY WEFT_PUBLISHED ${target})
endfunction()

# Inside another project, the folder's targets are built only if something links them.
macro(weft_build_on_demand)
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT WEFT_INSTALL)
    set_directory_properties(PROPERTIES EXCLUDE_FROM_ALL TRUE)
  endif()
endmacro()

# Builds `stem`.c, which holds each "name=path" of ARGN in an array of `type` that `header` declares.
function(weft_embed stem header type)
  list(JOIN ARGN "\n" listing)
  list(TRANSFORM ARGN REPLACE "^[^=]+=(.*)" "\\1" OUTPUT_VARIABLE paths)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake")
  file(GENERATE OUTPUT ${stem}.txt CONTENT "${listing}\n")
  add_custom_command(
    OUTPUT ${stem}.c
    COMMAND "${CMAKE_COMMAND}" -DFILES=${stem}.txt -DOUTPUT=${stem}.c -DHEADER=${header} -DTYPE=${type}
            -P "${script}"
    DEPENDS ${paths} "${CMAKE_CURRENT_BINARY_DIR}/${stem}.txt" "${script}"
    VERBATIM)
endfunction()

if(WEFT_OPENMP)
  find_package(OpenMP COMPONENTS C)
endif()

# The runtime needs the OpenMP library of the compiler that built it, whatever compiles the program.
# Linked as needed, it stays out of a program that never asks for threads.
set(core_libraries -lm)
if(WEFT_OPENMP AND OpenMP_C_FOUND)
  set(openmp ${OpenMP_C_LIBRARIES})
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    list(TRANSFORM OpenMP_C_LIB_NAMES PREPEND -l OUTPUT_VARIABLE openmp)
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    string(JOIN , openmp -Wl --push-state --as-needed ${openmp} --pop-state)
  endif()
  list(PREPEND core_libraries ${openmp})
endif()
