#include "base/cgroup.h"

#include "base/text.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* The file's first line, or "" if it cannot be read. */
static char *first_line(const char *folder, const char *name, char *line, int size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        *line = '\0';
    if (file)
        fclose(file);
    return line;
}

/* "No quota" is "max" in v2 and -1 in v1. */
static double cores_of(const char *folder, bool v2)
{
    char line[64], *rest;
    first_line(folder, v2 ? "cpu.max" : "cpu.cfs_quota_us", line, sizeof line);
    double quota = sl_strtod(line, &rest);
    if (!v2)
        rest = first_line(folder, "cpu.cfs_period_us", line, sizeof line);
    double period = sl_strtod(rest, NULL);
    return quota > 0 && period > 0 ? ceil(quota / period) : INT_MAX;
}

/* A container may see its own group at the mount point, under a path that exists only on the host.
 * The walk up reaches it there. */
static double tightest(const char *root, const char *group, bool v2)
{
    char folder[PATH_MAX];
    int mount = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, v2 ? "" : "/cpu");
    snprintf(folder + mount, sizeof folder - (size_t)mount, "%s", group);
    double cores = cores_of(folder, v2);
    for (char *slash; (slash = strrchr(folder + mount, '/'));) {
        *slash = '\0';
        cores = fmin(cores, cores_of(folder, v2));
    }
    return cores;
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

int sl_cgroup_cores(const char *root)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups)
        return INT_MAX;
    double cores = INT_MAX;
    while (fgets(line, sizeof line, groups)) { /* ID:CONTROLLERS:PATH; v2 lists no controllers */
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group)
            continue;
        bool v2 = *controllers == '\0';
        if (v2 || lists_cpu(controllers))
            cores = fmin(cores, tightest(root, group, v2));
    }
    fclose(groups);
    return (int)cores;
}
