#include "base/cgroup.h"
#include "base/path.h"
#include "support/check.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    starling_error err;
    snprintf(path, sizeof path, "%s/%.*s", root, (int)(strrchr(name, '/') - name), name);
    CHECK_OK(sl_make_folders(path, &err));
    snprintf(path, sizeof path, "%s/%s", root, name);
    FILE *file = fopen(path, "w");
    CHECK(file, "cannot write %s", path);
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

#define V2(group, max) {"sys/fs/cgroup" group "/cpu.max", max "\n"}
#define V1(group, quota)                                                                           \
    {"sys/fs/cgroup/cpu" group "/cpu.cfs_quota_us", quota "\n"},                                   \
        {"sys/fs/cgroup/cpu" group "/cpu.cfs_period_us", "100000\n"}

static void test_quotas(void **state)
{
    (void)state;
    static const struct {
        const char *why, *groups;
        struct {
            const char *name, *text;
        } files[2];
        int want;
    } cases[] = {
        {"a v2 container", "0::/\n", {V2("", "400000 100000")}, 4},
        {"part of a core counts as one", "0::/\n", {V2("", "125000 50000")}, 3},
        {"a tenth of a core", "0::/\n", {V2("", "10000 100000")}, 1},
        {"v2 with no quota", "0::/\n", {V2("", "max 100000")}, INT_MAX},
        {"a tighter parent", "0::/a/b\n", {V2("/a", "2000 1000"), V2("/a/b", "8000 1000")}, 2},
        {"a tighter child", "0::/a/b:c\n", {V2("/a", "8000 1000"), V2("/a/b:c", "3000 1000")}, 3},
        {"another group's quota", "0::/a\n", {V2("/b", "2000 1000")}, INT_MAX},
        {"v1 on a host", "5:memory:/m\n4:cpu:/job\n0::/\n", {V1("/job", "600000")}, 6},
        {"v1 under the host's path", "4:cpu,cpuacct:/docker/f00d\n", {V1("", "200000")}, 2},
        {"v1 with no quota", "4:cpu,cpuacct:/\n", {V1("", "-1")}, INT_MAX},
        {"cpuset is not cpu", "4:cpu:/\n3:cpuset:/job\n", {V1("/job", "100000")}, INT_MAX},
        {"lines that make no sense", "\nnonsense\n0::/\n", {V2("", "1000 0")}, INT_MAX},
        {"no /proc", NULL, {V2("", "1000 1000")}, INT_MAX},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        char root[] = "/tmp/starling-cgroup-XXXXXX";
        assert_non_null(mkdtemp(root));
        if (cases[i].groups)
            write_file(root, "proc/self/cgroup", cases[i].groups);
        for (size_t f = 0; f < SL_COUNT(cases[i].files) && cases[i].files[f].name; f++)
            write_file(root, cases[i].files[f].name, cases[i].files[f].text);
        int got = sl_cgroup_cores(root);
        nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
        CHECK(got == cases[i].want, "%s: got %d, want %d", cases[i].why, got, cases[i].want);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_quotas)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
