# In one object file the linker cannot replace threads, memory and the clock. There the singleton
# example runs the harness.
if(TAKT_AMALGAMATION)
  return()
endif()

takt_add_test(test_load SOURCES load.c)
target_link_options(test_load PRIVATE
  LINKER:--wrap=tk_thread_start,--wrap=tk_thread_join,--wrap=tk_alloc,--wrap=tk_clock_now)
