/* SIGINT and SIGTERM ask for an orderly stop. */
#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool stop_requested;

static void request_stop(int number)
{
    (void)number;
    stop_requested = true;
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
}

void sl_catch_stop_signals(void)
{
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool sl_stop_requested(void) { return stop_requested; }
