add_executable(opencv_runner opencv_runner.cpp)
target_link_libraries(opencv_runner PRIVATE Weft::opencv opencv_core opencv_dnn)
# OpenCV from conda-forge brings its own, newer C++ library, which the linker does not look at.
target_link_options(opencv_runner PRIVATE LINKER:--allow-shlib-undefined)
set_target_properties(opencv_runner PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
