# Only here does the project need a C++ compiler.
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  message(WARNING "Without a C++ compiler, takt.hpp is not tested")
  return()
endif()
enable_language(CXX)

takt_add_test(test_cpp SOURCES wrapper.cpp)
