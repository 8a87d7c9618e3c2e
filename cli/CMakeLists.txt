add_executable(takt_cli
  help.c instant.c job.c main.c next.c options.c program.c report.c run.c supervisor.c)
set_target_properties(takt_cli PROPERTIES OUTPUT_NAME takt)
target_compile_definitions(takt_cli PRIVATE _GNU_SOURCE)
target_link_libraries(takt_cli PRIVATE takt::takt)

configure_file(takt.1.in takt.1 @ONLY)
install(TARGETS takt_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/takt.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
