takt_add_test(test_sync SOURCES support.c cond.c custom.c latch.c lock.c once.c virtual.c)
