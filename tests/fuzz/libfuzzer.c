/* libFuzzer's entry points. FUZZ_TARGET names the target; scripts/fuzz sets it. */
#include "fuzz/targets.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const fuzz_target *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter)
{
    (void)argc;
    (void)argv;
    static const fuzz_target targets[] = {FUZZ_TARGETS(FUZZ_ENTRY)};
    const char *name = getenv("FUZZ_TARGET");
    for (chosen = targets; chosen < targets + SL_COUNT(targets); chosen++)
        if (name && strcmp(chosen->name, name) == 0)
            return 0;
    for (size_t i = 0; i < SL_COUNT(targets); i++)
        puts(targets[i].name);
    exit(name != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run((sl_bytes){data, size});
    return 0;
}
