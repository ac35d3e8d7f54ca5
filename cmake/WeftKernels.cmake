# Runs the generator at build time, and sets `variable` to the files of library `name`.
function(weft_generate variable name folder)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "COMMAND;DEPENDS")
  foreach(suffix .h .c _planned.c _portable.c _avx2.c _avx512.c _neon.c)
    list(APPEND files "${folder}/${name}${suffix}")
  endforeach()
  # Unchanged files keep their dates, so a stamp records that the generator has run.
  add_custom_command(
    OUTPUT "${folder}/${name}.stamp"
    BYPRODUCTS ${files}
    COMMAND Weft::generator ${arg_COMMAND} -o "${folder}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/${name}.stamp"
    DEPENDS ${arg_DEPENDS} $<TARGET_FILE:Weft::generator>
    COMMENT "Generating kernels: ${name}"
    VERBATIM)
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS -O2)
  endif()
  set(${variable} "${folder}/${name}.stamp" ${files} PARENT_SCOPE)
endfunction()

# weft_add_kernels(<target> INPUT <manifest, model or recording>... [SHAPE <name=1x3x224x224>...])
#
# Adds a static library of generated kernels, whose header is <target>.h. It is generated again
# whenever an input changes.
function(weft_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INPUT;SHAPE")
  if(NOT arg_INPUT OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: weft_add_kernels(<target> INPUT <file>... [SHAPE <name=sizes>...])")
  endif()
  set(inputs "")
  foreach(input IN LISTS arg_INPUT)
    cmake_path(ABSOLUTE_PATH input NORMALIZE)
    list(APPEND inputs "${input}")
  endforeach()
  list(TRANSFORM arg_SHAPE PREPEND "--shape=")
  string(MAKE_C_IDENTIFIER "${target}" name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.weft")
  weft_generate(files ${name} "${folder}" COMMAND gen ${inputs} ${arg_SHAPE} --name ${name} DEPENDS ${inputs})
  add_library(${target} STATIC ${files})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_features(${target} PRIVATE c_std_11)
  target_include_directories(${target} PUBLIC "${folder}")
  target_link_libraries(${target} PUBLIC Weft::weft)
endfunction()
