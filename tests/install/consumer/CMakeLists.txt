# A user's project. It fetches takt from TAKT_URL if that is given, and else finds it installed.
cmake_minimum_required(VERSION 3.16)
project(consumer C)
include(CTest) # turns BUILD_TESTING on, which must not turn takt's tests on
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(TAKT_URL)
  include(FetchContent)
  FetchContent_Declare(takt GIT_REPOSITORY ${TAKT_URL} GIT_TAG ${TAKT_TAG})
  FetchContent_MakeAvailable(takt)
else()
  find_package(takt ${TAKT_WANTED} REQUIRED COMPONENTS store)
endif()

foreach(library takt takt_shared store store_shared)
  string(REPLACE "_shared" "" source ${library})
  add_executable(use_${library} use_${source}.c)
  target_link_libraries(use_${library} PRIVATE takt::${library})
  add_test(NAME use_${library} COMMAND use_${library})
endforeach()
