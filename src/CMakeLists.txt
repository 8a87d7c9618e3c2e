takt_add_library(takt DESCRIPTION "${PROJECT_DESCRIPTION}" SOURCES ${TAKT_SOURCES})

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/store/CMakeLists.txt)
  add_subdirectory(store)
endif()
