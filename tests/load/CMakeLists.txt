takt_add_test(test_load SOURCES load.c)
target_link_options(test_load PRIVATE
  LINKER:--wrap=tk_thread_start,--wrap=tk_thread_join,--wrap=tk_alloc,--wrap=tk_clock_now)
