/* replay TARGET FILE...: runs a fuzz target on each file, without libFuzzer. */
#include "base/buffer.h"
#include "fuzz/targets.h"

static void replay(const fuzz_target *target, const char *path)
{
    sl_buffer file = {0};
    REQUIRE(sl_buffer_read_file(&file, path, 1 << 24, NULL) == STARLING_OK);
    uint8_t *exact = malloc(SL_MAX(file.size, 1)); /* so that a read past the end is seen */
    REQUIRE(exact);
    memcpy(exact, file.data, file.size);
    fprintf(stderr, "%s\n", path);
    target->run((sl_bytes){exact, file.size});
    free(exact);
    sl_buffer_free(&file);
}

int main(int argc, char **argv)
{
    static const fuzz_target targets[] = {FUZZ_TARGETS(FUZZ_ENTRY)};
    for (size_t t = 0; argc > 2 && t < SL_COUNT(targets); t++)
        if (strcmp(targets[t].name, argv[1]) == 0) {
            for (int i = 2; i < argc; i++)
                replay(&targets[t], argv[i]);
            return 0;
        }
    fputs("usage: replay TARGET FILE...\n", stderr);
    return 2;
}
