#include "boom/queue/job.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void sl_job_condemn(sl_job *job, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->cause, sizeof job->cause, format, arguments);
    va_end(arguments);
    job->fate = SL_JOB_DEAD;
}

void sl_job_set_aside(sl_job *job, const char *cause, int64_t patience_ms)
{
    if (job->waited_ms >= patience_ms) {
        sl_job_condemn(job, "%s (tried for %" PRId64 " s)", cause, job->waited_ms / 1000);
        return;
    }
    snprintf(job->cause, sizeof job->cause, "%s", cause);
    job->fate = SL_JOB_SET_ASIDE;
}
