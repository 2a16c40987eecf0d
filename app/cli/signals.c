/* SIGINT and SIGTERM ask for an orderly stop. */
#include "cli/cli.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int caught_signal;

static void request_stop(int number)
{
    caught_signal = number;
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
}

void sl_catch_stop_signals(void)
{
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool sl_stop_requested(void) { return caught_signal != 0; }

int sl_exit_interrupted(void) { return 128 + caught_signal; }
