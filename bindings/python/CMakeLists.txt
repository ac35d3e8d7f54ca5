find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB sources CONFIGURE_DEPENDS *.c)
python_add_library(_weft MODULE WITH_SOABI ${sources})
target_link_libraries(_weft PRIVATE Weft::opencl Python::NumPy ${CMAKE_DL_LIBS})
set_target_properties(_weft PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/python/weft")

if(SKBUILD)
  install(TARGETS _weft DESTINATION weft COMPONENT python)
else()
  # With these beside it, PYTHONPATH=<build>/python imports the module from the build folder.
  file(GLOB package CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" weft/*.py weft/*.pyi)
  foreach(name IN LISTS package)
    configure_file(${name} "${PROJECT_BINARY_DIR}/python/${name}" COPYONLY)
  endforeach()
endif()
