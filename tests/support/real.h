/* For tests on real time and real threads. Nothing here calls Check unless it fails, because a
 * passing assertion synchronizes and would hide races from ThreadSanitizer. */
#ifndef TAKT_TESTS_REAL_H
#define TAKT_TESTS_REAL_H

#include <takt/takt.h>

#include <pthread.h>

/* Long enough for anything that is to happen at once, on a loaded machine. */
#define PATIENCE (20 * TAKT_SECOND)

/* CLOCK_MONOTONIC, read without the code under test. */
takt_ns real_now(void);
void nap(takt_ns time);

/* Pauses, or fails the test once PATIENCE has passed since `began`. */
void keep_waiting(takt_ns began, const char *condition, const char *file, int line);

#define EVENTUALLY(condition)                                                                      \
    for (takt_ns began_ = real_now(); !(condition);)                                               \
    keep_waiting(began_, #condition, __FILE__, __LINE__)

pthread_t start_thread(void *(*entry)(void *), void *arg);
void *join_thread(pthread_t thread);

bool readable(int fd, takt_ns within);

/* Has `thread` handle a signal each millisecond, without SA_RESTART, until stop_signals, which
 * returns how many it handled. */
void start_signals(pthread_t thread);
int stop_signals(void);

/* Lets the process open no more descriptors, until allow_descriptors. */
void deny_descriptors(void);
void allow_descriptors(void);

#endif
