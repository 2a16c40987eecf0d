/* BOOM's configuration, .env files, and the encodings of cutouts. */
#include "boom/config/config.h"
#include "boom/cutouts/encodings.h"
#include "support/check.h"

static sl_bytes bytes_of(const char *text)
{
    return (sl_bytes){(const uint8_t *)text, strlen(text)};
}

static starling_status parse(const char *yaml, const char *dotenv, sl_config *config,
                             starling_error *err)
{
    sl_environment environment = {.process = (const char *[]){"BOOM_REDIS__HOST=process", NULL}};
    starling_status status = sl_environment_parse(&environment, bytes_of(dotenv), err);
    if (status == STARLING_OK)
        status = sl_config_parse(bytes_of(yaml), &environment, SL_SURVEY_ZTF, config, err);
    sl_environment_free(&environment);
    return status;
}

static void test_shipped_values(void **state)
{
    (void)state;
    sl_config config;
    starling_error err;
    CHECK_OK(parse("", "", &config, &err));
    assert_string_equal(config.database.address.host, "localhost");
    assert_string_equal(config.cutouts.username, "mongoadmin");
    assert_string_equal(config.s3.endpoint_url, "http://rustfs:9000");
    assert_true(config.database.address.port == 27017 && config.redis.port == 6379);
    assert_true(config.batch_size == 750 && config.babamul.partitions == 15);
    assert_false(config.gpu_enabled || config.babamul.enabled || config.cutouts_in_s3);
}

static void test_the_address_of_the_bucket(void **state)
{
    (void)state;
    static const struct {
        const char *region, *variables, *start;
    } cases[] = {
        {"us-east-1",
         "BOOM_CUTOUTS_STORAGE__ENDPOINT_URL=", "https://s3.us-east-1.amazonaws.com/b/"},
        {"us-east-1", "BOOM_CUTOUTS_STORAGE__ENDPOINT_URL=http://own/", "http://own/b/"},
        {"us-east-1", "", "http://rustfs:9000/b/"},
        {"local", "BOOM_CUTOUTS_STORAGE__ENDPOINT_URL=", "http://rustfs:9000/b/"},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        char yaml[128];
        snprintf(
            yaml, sizeof yaml,
            "cutouts_storage: {bucket_name: b, endpoint_url: 'http://rustfs:9000', region: %s}",
            cases[i].region);
        sl_config config;
        starling_error err;
        CHECK_OK(parse(yaml, cases[i].variables, &config, &err));
        sl_buffer url = {0};
        sl_s3_cutouts_prefix(&config.s3, &url);
        const char *text = sl_buffer_string(&url);
        CHECK(strstr(text, cases[i].start) == text, "case %zu: %s", i, text);
        sl_buffer_free(&url);
    }
}

static void test_overrides_and_yaml_forms(void **state)
{
    (void)state;
    const char *yaml = "\xEF\xBB\xBF---\r\n"
                       "database: &main\r\n  host: db # a comment\r\n  port: \"27018\"\r\n"
                       "  replica_set: null\r\n  password: 007\r\n  name: 'null'\r\n"
                       "cutouts_storage:\r\n  <<: *main\r\n  port: 1\r\n  type: S3\r\n"
                       "  region: us-west-2\r\n"
                       "redis: {host: yaml, port: 2}\r\n"
                       "gpu: {enabled: True, device_ids: [0, 2]}\r\n"
                       "babamul:\r\n"
                       "workers: {ztf: {enrichment: {n_workers: 0, batch_size: 33}}}\r\n";
    sl_config config;
    starling_error err;
    CHECK_OK(parse(yaml,
                   "BOOM_REDIS__HOST=file\nBOOM_REDIS__PORT=3\nBOOM_DATABASE__PORT=\n"
                   "BOOM_DATABASE__PASSWORD=${UNSET:-}\n",
                   &config, &err));
    assert_string_equal(config.redis.host, "process");
    assert_true(config.redis.port == 3 && config.database.address.port == 27018);
    assert_string_equal(config.database.password, "007");
    assert_string_equal(config.database.name, "null");
    assert_string_equal(config.database.replica_set, "");
    assert_string_equal(config.cutouts.address.host, "db");
    assert_string_equal(config.s3.endpoint_url, ""); /* AWS */
    assert_string_equal(config.gpu_device_ids, "0,2");
    assert_true(config.cutouts.address.port == 1 && config.batch_size == 33);
    assert_true(config.gpu_enabled && config.cutouts_in_s3 && !config.babamul.enabled);

    CHECK_OK(parse(yaml, "BOOM_GPU__DEVICE_IDS=\"3, 1\"", &config, &err));
    assert_string_equal(config.gpu_device_ids, "3,1");
}

static void test_dotenv_values(void **state)
{
    (void)state;
    const struct {
        const char *file, *want;
    } cases[] = {
        {"A=b", "b"},
        {"\xEF\xBB\xBF# note\r\n\r\n  export A = b c  # note\r\n", "b c"},
        {"A=b#c", "b#c"},
        {"A= # note", ""},
        {"A='$B \\n # \"'", "$B \\n # \""},
        {"A=\"x\\\"\\$\\n\r\ny\"", "x\"$\n\ny"},
        {"B=1\nA=${B}2$B-$C$", "121-$"},
        {"A=first\nA=second", "second"},
        {"A=${B:-x y}", "x y"},
        {"B=\nA=${B:-1}${B-2}${C-3}", "13"},
        {"B=b\nA=\"${B:-${C:?unused}}${C:-${D:-$B}}\"", "bb"},
        {"B=\nC=c\nA=${B:+1}${B+2}${C:+3}${D+4}${C:?why}${B?why}", "23c"},
        {"A=$$2y$$05$$Lx$2y", "$2y$05$Lx$2y"},
        {"A=O'Brien\\n\n# don't", "O'Brien\\n"},
        {"A='it\\'s' # note", "it's"},
        {"A=\"\\t\\\\\"", "\t\\"},
        {"A=#1", "#1"},
        {"B\nC-D=1\nA: b", "b"},
        {"A=x=y", "x=y"},
    };
    starling_error err;
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        sl_environment environment = {0};
        CHECK_OK(sl_environment_parse(&environment, bytes_of(cases[i].file), &err));
        const char *got = sl_environment_get(&environment, "A");
        CHECK(got && strcmp(got, cases[i].want) == 0, "case %zu: got %s", i, got ? got : "none");
        sl_environment_free(&environment);
    }
}

static void test_refusals_name_the_cause_and_no_secret(void **state)
{
    (void)state;
    char deep[201] = "";
    memset(deep, '[', sizeof deep - 1);
    char nested[400] = "A=";
    for (char *end = nested + 2; end < nested + sizeof nested - 5;)
        end = stpcpy(end, "${B-");
    const struct {
        const char *yaml, *dotenv, *want;
    } cases[] = {
        {"redis:\n  port: 70000", "", "line 2: redis.port: expected an integer from 1 to 65535"},
        {"redis: {port: 1.5}", "", "expected an integer"},
        {"", "BOOM_GPU__ENABLED=maybe", "BOOM_GPU__ENABLED: expected true or false"},
        {"gpu: {device_ids: [-1]}", "", "expected device numbers"},
        {"cutouts_storage: {type: disk}", "", "expected mongo or s3"},
        {"database: {password: [hunter2]}", "", "database.password: expected a single value"},
        {"database:\n  password: \"hunter2\n", "", "line 3"},
        {"database:\n\tpassword: hunter2", "", "not tabs"},
        {"database: hunter2", "", "line 1: expected keys"},
        {"redis: {port: 1}\nredis: {port: 2}", "", "line 2: `redis` is given twice"},
        {"a: 1\n---\nredis: {port: 2}", "", "a second YAML document"},
        {"starling: {reader: 2}", "", "no setting starling.reader"},
        {"database: &a {<<: *a}", "", "merges"},
        {"a: caf\xE9\n", "", "UTF-8"},
        {deep, "", "64 levels"},
        {"", "A=1\nhunter2!", "line 2: expected NAME=value"},
        {"", "A='hunter2\n\n", "line 1: a quote is not closed"},
        {"", "A=${B/hunter2/}", "write a literal $ as $$"},
        {"", "A=${B:-hunter2", "expected ${NAME}"},
        {"", "A=${B:?hunter2}", "B is required"},
        {"", "A='a'hunter2", "follows the closing quote"},
        {"", nested, "64 levels"},
        {"",
         "A=12345678\nB=$A$A$A$A$A$A$A$A\nC=$B$B$B$B$B$B$B$B\nD=$C$C$C$C$C$C$C$C\n"
         "E=$D$D$D$D$D$D$D$D\nF=$E$E$E",
         "line 6: a value is longer than 65536"},
    };
    for (size_t i = 0; i < SL_COUNT(cases); i++) {
        sl_config config;
        starling_error err = {0};
        CHECK(parse(cases[i].yaml, cases[i].dotenv, &config, &err) == STARLING_BAD_INPUT &&
                  strstr(err.message, cases[i].want) && !strstr(err.message, "hunter2"),
              "case %zu: %s", i, err.message);
    }
}

static bool holds(const sl_buffer *stamp, const char *want)
{
    return stamp->size == strlen(want) && memcmp(sl_buffer_string(stamp), want, stamp->size) == 0;
}

static void test_s3_bodies(void **state)
{
    (void)state;
    const char *body = " {\"x\": {\"cutoutScience\": [\"]\\\\\", \"\\\"}\"]}, \"candid\" : 7,\n"
                       "\"cutoutDifference\":\"Pz8\\/\",\"cutoutScience\":\"YQ==\","
                       "\"cutoutTemplate\":\"YWI=\"}";
    sl_cutouts cutouts = {0};
    starling_error err;
    CHECK_OK(sl_cutouts_from_json(bytes_of(body), 7, &cutouts, &err));
    assert_true(holds(&cutouts.stamps[0], "a") && holds(&cutouts.stamps[1], "ab") &&
                holds(&cutouts.stamps[2], "???"));

    sl_buffer entry = {0};
    sl_cutouts_pack(&cutouts, &entry);
    assert_int_equal(entry.size, 3 * 8 + 6);
    for (size_t size = 0; size <= entry.size + 1; size++)
        assert_true(sl_cutouts_unpack((sl_bytes){entry.data, size}, &cutouts) ==
                    (size == entry.size));
    memset(entry.data, 0xff, 8);
    assert_false(sl_cutouts_unpack(sl_buffer_bytes(&entry), &cutouts));
    sl_buffer_free(&entry);

    for (sl_bytes cut = bytes_of(body); cut.size-- > 0;)
        CHECK(sl_cutouts_from_json(cut, 7, &cutouts, &err) == STARLING_BAD_INPUT &&
                  cutouts.stamps[0].size == 0,
              "cut to %zu bytes", cut.size);
    const char *const bad[] = {"{\"candid\":8}",
                               "{\"cutoutScience\":\"YQ\"}",
                               "{\"cutoutScience\":\"Y!!!\"}",
                               "{\"cutoutScience\":1}",
                               "{\"candid\":7}x",
                               "<html>"};
    for (size_t i = 0; i < SL_COUNT(bad); i++)
        CHECK(sl_cutouts_from_json(bytes_of(bad[i]), 7, &cutouts, &err) == STARLING_BAD_INPUT, "%s",
              bad[i]);
    CHECK_OK(sl_cutouts_from_json(bytes_of("{\"cutoutScience\":null}"), 7, &cutouts, &err));
    sl_cutouts_free(&cutouts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shipped_values),
        cmocka_unit_test(test_overrides_and_yaml_forms),
        cmocka_unit_test(test_dotenv_values),
        cmocka_unit_test(test_refusals_name_the_cause_and_no_secret),
        cmocka_unit_test(test_the_address_of_the_bucket),
        cmocka_unit_test(test_s3_bodies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
