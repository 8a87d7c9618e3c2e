# A plain program with no Check, so that it runs wherever the library does.
add_executable(soak main.c load.c)
target_compile_definitions(soak PRIVATE _GNU_SOURCE)
target_link_libraries(soak PRIVATE takt::takt)
add_test(NAME soak COMMAND soak 2)
