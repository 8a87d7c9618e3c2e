find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

add_library(test_main STATIC support/main.c)
target_include_directories(test_main PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_main PUBLIC _GNU_SOURCE)
target_link_libraries(test_main PUBLIC PkgConfig::CHECK)

# One Check program. One of its sources defines `Suite *test_suite(void)`.
function(takt_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE test_main takt::takt ${ARG_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

set(TAKT_SKIP_TESTS "" CACHE STRING "Folders of tests/ to leave out")
file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(area IN LISTS areas)
  get_filename_component(area ${area} DIRECTORY)
  if(NOT area IN_LIST TAKT_SKIP_TESTS)
    add_subdirectory(${area})
  endif()
endforeach()
