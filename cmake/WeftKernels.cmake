# weft_add_kernels, and the generator behind it. The installed package holds this file too.

set(WEFT_KERNEL_OPTIONS -O2 CACHE STRING "GCC's or Clang's options for kernels, in any build type")

# Makes `command`, which runs on the build machine, the target Weft::generator.
function(weft_import_generator command version)
  execute_process(COMMAND "${command}" --version OUTPUT_VARIABLE answer ERROR_QUIET)
  if(NOT answer MATCHES "^weft ([0-9.]+)")
    message(FATAL_ERROR "The generator ${command} is not a weft command that runs on this machine")
  elseif(NOT CMAKE_MATCH_1 VERSION_EQUAL version)
    message(FATAL_ERROR "The generator ${command} is from Weft ${CMAKE_MATCH_1}, but the runtime is "
                        "${version}: set WEFT_GENERATOR to a weft command of that version")
  endif()
  add_executable(Weft::generator IMPORTED GLOBAL)
  set_target_properties(Weft::generator PROPERTIES IMPORTED_LOCATION "${command}")
endfunction()

# Runs the generator at build time, and sets `variable` to the files of library `name`.
function(weft_generate variable name folder)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "COMMAND;DEPENDS")
  set(files "")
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
    set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS "${WEFT_KERNEL_OPTIONS}")
  endif()
  set(${variable} "${folder}/${name}.stamp" ${files} PARENT_SCOPE)
endfunction()

# Lets a target's users include `header`. If the system has one of that name, such as features.h,
# only an include in quotes finds this one.
function(weft_offer_header target folder header)
  foreach(system IN LISTS CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    if(EXISTS "${system}/${header}" AND CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
      target_compile_options(${target} INTERFACE "$<BUILD_INTERFACE:-iquote${folder}>")
      return()
    endif()
  endforeach()
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
endfunction()

# Adds a static library of generated kernels, whose header is <target>.h. It is generated again
# whenever an input or the tuning file changes.
function(weft_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_STOCK;PORTABLE_STOCK;STRICT_TUNING" "TUNING;TUNED_FOR"
                        "INPUT;SHAPE;ISA")
  set(problem "")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    set(problem "it does not take ${arg_UNPARSED_ARGUMENTS}")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    set(problem "${arg_KEYWORDS_MISSING_VALUES} needs a value")
  elseif(NOT DEFINED arg_INPUT)
    set(problem "it needs an INPUT")
  elseif(arg_NO_STOCK AND arg_PORTABLE_STOCK)
    set(problem "NO_STOCK and PORTABLE_STOCK exclude each other")
  elseif((arg_STRICT_TUNING OR DEFINED arg_TUNED_FOR) AND NOT DEFINED arg_TUNING)
    set(problem "STRICT_TUNING and TUNED_FOR need a TUNING file")
  elseif(NOT CMAKE_C_COMPILER_LOADED)
    set(problem "kernels are C, so add C to the languages of project()")
  elseif(NOT TARGET Weft::generator)
    set(problem "no weft command runs on this machine: put one on PATH, or set WEFT_GENERATOR")
  endif()
  if(problem)
    message(FATAL_ERROR "weft_add_kernels(${target}): ${problem}\n"
      "  weft_add_kernels(<target> INPUT <file>... [SHAPE <name=sizes>...] [ISA <name>...]\n"
      "                   [NO_STOCK | PORTABLE_STOCK]\n"
      "                   [TUNING <file> [STRICT_TUNING] [TUNED_FOR <cpu name>]])")
  endif()

  set(inputs "")
  foreach(input IN LISTS arg_INPUT)
    cmake_path(ABSOLUTE_PATH input NORMALIZE)
    list(APPEND inputs "${input}")
  endforeach()
  string(MAKE_C_IDENTIFIER "${target}" name)
  list(TRANSFORM arg_SHAPE PREPEND --shape=)
  list(TRANSFORM arg_ISA PREPEND --target=)
  set(command gen ${inputs} ${arg_SHAPE} ${arg_ISA} --name ${name})
  if(DEFINED arg_TUNING)
    cmake_path(ABSOLUTE_PATH arg_TUNING NORMALIZE)
    list(APPEND command --tuning "${arg_TUNING}")
  endif()
  if(arg_STRICT_TUNING)
    list(APPEND command --strict-tuning)
  endif()
  if(DEFINED arg_TUNED_FOR)
    list(APPEND command --machine "${arg_TUNED_FOR}")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.weft")
  weft_generate(files ${name} "${folder}" COMMAND ${command} DEPENDS ${inputs} ${arg_TUNING})

  add_library(${target} STATIC ${files})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_features(${target} PRIVATE c_std_11)
  weft_offer_header(${target} "${folder}" ${name}.h)
  if(arg_NO_STOCK)
    # Functions that would fall back on the stock table search only their own.
    target_compile_definitions(${target} PRIVATE weft_stock=weft_${name})
    target_link_libraries(${target} PUBLIC Weft::core)
  elseif(arg_PORTABLE_STOCK)
    target_link_libraries(${target} PUBLIC Weft::portable)
  else()
    target_link_libraries(${target} PUBLIC Weft::weft)
  endif()
endfunction()
