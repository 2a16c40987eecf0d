/* The limit that a container or a service manager puts on this process's CPU time. */
#pragma once

/* The tightest quota of the process's control groups (v1 or v2) and their parents, in cores,
 * rounded up. INT_MAX if there is none. `root` stands before /proc and /sys: "" but in tests. */
int sl_cgroup_cores(const char *root);
