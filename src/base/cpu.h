/* What this machine's processor offers. */
#pragma once

int sl_cpu_count(void); /* cores that this process may run on, within its quota */
