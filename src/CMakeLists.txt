file(GLOB TAKT_SOURCES CONFIGURE_DEPENDS
  os/*.c queue/*.c pool/*.c sync/*.c load/*.c observe/*.c calendar/*.c)

add_library(takt STATIC ${TAKT_SOURCES})
add_library(takt::takt ALIAS takt)
target_include_directories(takt PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_compile_definitions(takt PRIVATE _GNU_SOURCE)
target_link_libraries(takt PUBLIC Threads::Threads)
