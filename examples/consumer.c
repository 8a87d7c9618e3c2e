/* A blocking queue consumer that restarts after an error, and stops within 5 s of SIGTERM.
 *
 * The queue is a pipe of one-letter messages, and the program sends itself the signal when it has
 * had them all. Run it as `consumer hang` to see a loop that will not stop being named. */
#define _POSIX_C_SOURCE 200809L

#include <takt/takt.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct consumer {
    int queue[2], wake[2];
    bool hang;
    int connects, disconnects, handled;
};

static int connect_to_queue(takt_run *run, void *arg) {
    (void)run;
    printf("connection %d\n", ++((struct consumer *)arg)->connects);
    return 0;
}

static void disconnect(void *arg) {
    ((struct consumer *)arg)->disconnects++;
}

static int consume(takt_run *run, void *arg) {
    struct consumer *consumer = arg;
    struct pollfd fds[] = {{.fd = consumer->queue[0], .events = POLLIN},
                           {.fd = consumer->wake[0], .events = POLLIN}};
    char message;
    if (poll(fds, 2, -1) < 0 || read(fds[fds[1].revents ? 1 : 0].fd, &message, 1) != 1)
        return takt_fail(run, errno, "cannot read the queue");
    if (fds[1].revents)
        return 0; /* takt ends the loop if that was a cancel */
    if (message == '!')
        return takt_fail(run, EBADMSG, "corrupt message");
    printf("handled %c\n", message);
    consumer->handled++;
    if (message == 'z') {
        kill(getpid(), SIGTERM);
        while (consumer->hang)
            sleep(60);
    }
    return 0;
}

/* The byte stays in the pipe, so this works even if the step has not blocked yet. */
static void unblock(void *arg) {
    if (write(((struct consumer *)arg)->wake[1], "", 1) != 1)
        perror("unblock");
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);

    static struct consumer consumer;
    consumer.hang = argc > 1 && strcmp(argv[1], "hang") == 0;
    if (pipe(consumer.queue) != 0 || pipe(consumer.wake) != 0 ||
        write(consumer.queue[1], "ab!cz", 5) != 5)
        return EXIT_FAILURE;

    takt_pool *pool;
    takt_loop loop = {.name = "consumer",
                      .setup = connect_to_queue,
                      .step = consume,
                      .teardown = disconnect,
                      .unblock = unblock,
                      .arg = &consumer};
    if (takt_create(NULL, &pool) != TAKT_OK || takt_spawn(pool, &loop, NULL) != TAKT_OK)
        return EXIT_FAILURE;

    int received;
    sigwait(&stop, &received);
    takt_shutdown(pool, TAKT_KEEP_NOTHING);
    if (takt_await(pool, 4500 * TAKT_MS) != TAKT_OK)
        _exit(EXIT_FAILURE); /* whatever still runs has been named on stderr */
    takt_destroy(pool);

    bool right = consumer.handled == 4 && consumer.connects == 2 && consumer.disconnects == 2;
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
