# The reference, as HTML and man pages, if Doxygen is present.
find_program(TAKT_DOXYGEN doxygen)
if(NOT TAKT_DOXYGEN)
  message(STATUS "No doxygen: the man pages are left out")
  return()
endif()

set(reference ${PROJECT_BINARY_DIR}/reference)
file(GLOB headers CONFIGURE_DEPENDS include/takt/*.h)
configure_file(cmake/Doxyfile.in Doxyfile @ONLY)
add_custom_command(OUTPUT ${reference}/html/index.html
  COMMAND ${CMAKE_COMMAND} -E remove_directory ${reference}
  COMMAND ${TAKT_DOXYGEN} Doxyfile
  DEPENDS ${headers} cmake/doxygen.sed ${PROJECT_BINARY_DIR}/Doxyfile VERBATIM)
add_custom_target(reference ALL DEPENDS ${reference}/html/index.html)

# Doxygen also writes a page for each field, under its bare name.
if(TAKT_INSTALL)
  install(DIRECTORY ${reference}/man/man3 DESTINATION ${CMAKE_INSTALL_MANDIR}
          FILES_MATCHING PATTERN "takt_*" PATTERN "*.h.3takt")
endif()
