enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(OpenCV 5 REQUIRED COMPONENTS core dnn)
include(../adapter/adapter.cmake)

add_library(weft_opencv SHARED layers.cpp moves.cpp)
weft_publish(weft_opencv opencv)
target_include_directories(weft_opencv PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(weft_opencv PRIVATE weft_adapter opencv_core opencv_dnn)
set_target_properties(weft_opencv PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# INSTALL_RPATH_USE_LINK_PATH would leave out an OpenCV that lies inside this project's folder.
set_target_properties(weft_opencv PROPERTIES INSTALL_RPATH $<TARGET_FILE_DIR:opencv_core>)
if(WEFT_INSTALL)
  install(DIRECTORY include/weft TYPE INCLUDE COMPONENT weft)
endif()

if(WEFT_TESTS OR WEFT_EXAMPLES)
  add_subdirectory("${PROJECT_SOURCE_DIR}/tests/engines" "${PROJECT_BINARY_DIR}/tests/engines")
endif()
