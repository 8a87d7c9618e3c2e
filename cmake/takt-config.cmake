include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/takt-targets.cmake")

# find_package(takt COMPONENTS store) insists on a library that a build may have left out.
foreach(_takt_component IN LISTS takt_FIND_COMPONENTS)
  if(TARGET takt::${_takt_component})
    set(takt_${_takt_component}_FOUND TRUE)
  elseif(takt_FIND_REQUIRED_${_takt_component})
    set(takt_FOUND FALSE)
    set(takt_NOT_FOUND_MESSAGE "This takt was built without takt::${_takt_component}")
  endif()
endforeach()
unset(_takt_component)
