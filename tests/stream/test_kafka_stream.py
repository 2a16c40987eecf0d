"""`enrich` on librdkafka's mock cluster."""

import json
import re
import resource
import signal
import subprocess
import time

import pytest
from locations import PROGRAM
from mock_kafka import MockKafka
from packets import alert, container, packet, point, read_tar
from waiting import wait_for

# The mock makes a rebalance last nearly a whole session.
BRISK = [
    f"--kafka={setting}"
    for setting in (
        "session.timeout.ms=3000",
        "heartbeat.interval.ms=200",
        "fetch.wait.max.ms=50",
        "reconnect.backoff.max.ms=300",
        "topic.metadata.refresh.interval.ms=500",
    )
]
QUICK = ["--no-classify", "--device", "cpu", "--threads", "1"]
PRODUCE, JOIN_GROUP = 0, 11  # Kafka's request numbers
TOPIC_DENIED, GROUP_DENIED = 29, 30  # and its error codes


@pytest.fixture
def kafka():
    with MockKafka() as cluster:
        cluster.command("topic alerts 6")
        yield cluster


@pytest.fixture
def drain(starling, kafka):
    """Consumes a topic to its present end."""

    def run(*arguments, topic="alerts", **options):
        flags = ["--group", "g", "--until-end", *BRISK, *QUICK]
        return starling("enrich", kafka.url(topic), *flags, *arguments, timeout=90, **options)

    return run


@pytest.fixture
def start(kafka, tmp_path):
    """Starts a consumer that logs to NAME.log and, unless told otherwise, writes NAME.jsonl."""
    running = []

    def run(name, *arguments, topic="alerts", flags=QUICK):
        command = [PROGRAM, "enrich", kafka.url(topic), "--group", "g", *BRISK, *flags]
        with open(tmp_path / f"{name}.log", "w") as log:
            output = ["-o", tmp_path / f"{name}.jsonl", *arguments]
            running.append(subprocess.Popen([*command, *output], stderr=log))
        return running[-1]

    yield run
    for process in running:
        process.kill()
        process.wait()


def wait_for_log(path, text):
    wait_for(lambda: text in path.read_text(), text)


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0


def rows_in(folder):
    """The whole lines of every output; a kill may leave part of one."""
    texts = [path.read_text() for path in folder.glob("*.jsonl")]
    return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]


def candids_in(folder):
    return sorted(row["candid"] for row in rows_in(folder))


def test_kills_a_join_and_a_broker_restart_lose_nothing(
    kafka, start, enrich, night, generated_models, tmp_path
):
    flags = ["--models", generated_models, "--device", "cpu", "--threads", "1"]
    want = {row["candid"]: row for row in enrich(night, "--models", generated_models)}
    packets = read_tar(night)
    waves = iter([packets[i : i + 24] for i in range(0, len(packets), 24)])

    def send_a_wave():
        """Returns once its first results are out, while the rest are in flight."""
        before = len(rows_in(tmp_path))
        kafka.produce("alerts", next(waves), partitions=6)
        wait_for(lambda: len(rows_in(tmp_path)) > before)

    a, b, c = (start(name, flags=flags) for name in "abc")
    for name in "abc":
        wait_for_log(tmp_path / f"{name}.log", "2 partitions")
    send_a_wave()
    a.kill()
    send_a_wave()
    d = start("d", flags=flags)
    send_a_wave()
    kafka.command("down")
    wait_for_log(tmp_path / "c.log", "retrying")
    kafka.command("up")
    send_a_wave()
    b.kill()
    send_a_wave()
    wait_for(lambda: sum(kafka.committed("g", "alerts")) == len(packets))
    stop(c)
    stop(d)
    rows = rows_in(tmp_path)
    assert {row["candid"] for row in rows} == want.keys()
    assert all(row == want[row["candid"]] for row in rows)


def test_a_group_starts_at_the_earliest_offset_and_goes_on_where_it_stopped(kafka, drain, tmp_path):
    several = container([alert(i, [point(0, 19)]) for i in (20, 21, 22)])
    kafka.produce("alerts", [*map(packet, range(20)), several, packet(3)], partitions=5)
    drain("-o", tmp_path / "out.jsonl")
    assert candids_in(tmp_path) == list(range(23))
    assert kafka.committed("g", "alerts") == [5, 5, 4, 4, 4, 0]
    kafka.produce("alerts", [packet(23)])
    assert "enriched 1 alert " in drain("-o", tmp_path / "out.jsonl").stderr
    assert candids_in(tmp_path) == list(range(24))


def test_a_stop_with_a_backlog_commits_just_what_was_written(kafka, drain):
    kafka.produce("alerts", map(packet, range(600)), partitions=6)
    command = [PROGRAM, "enrich", kafka.url("alerts"), "--group", "g", *BRISK, *QUICK, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        lines = [run.stdout.readline()]  # from here on, a full pipe holds it up
        run.terminate()
        assert any(b"stopping" in line for line in run.stderr)
        lines += run.stdout.readlines()
    assert run.returncode == 0 and sum(kafka.committed("g", "alerts")) == len(lines) < 600
    lines += drain("-o", "-").stdout.splitlines()
    assert sorted(json.loads(line)["candid"] for line in lines) == list(range(600))


def test_an_unreadable_message_is_reported_and_kept(kafka, drain, tmp_path):
    cut = packet(3)[:-30]
    kafka.produce("alerts", [packet(1), b"not Avro", None, packet(2), cut])
    kept = tmp_path / "kept"
    kept.mkdir()
    (kept / "alerts-0-1.avro").write_bytes(b"another")
    (kept / "alerts-0-4.avro").write_bytes(cut)
    done = drain("-o", tmp_path / "out.jsonl", "--keep-unreadable", kept, code=3)
    assert candids_in(tmp_path) == [1, 2]
    assert "alerts, partition 0, offset 1: not an Avro container" in done.stderr
    assert {path.name: path.read_bytes() for path in kept.iterdir()} == {
        "alerts-0-1.avro": b"another",
        "alerts-0-1.2.avro": b"not Avro",
        "alerts-0-2.avro": b"",
        "alerts-0-4.avro": cut,
    }
    assert kafka.committed("g", "alerts")[0] == 5


def test_a_damaged_batch_costs_only_its_own_messages(kafka, drain, tmp_path):
    kafka.produce("alerts", [packet(1)])
    kafka.produce_damaged("alerts", 3)
    kafka.produce("alerts", [packet(2), packet(3)])
    kafka.produce_damaged("alerts", 1)
    done = drain("-o", tmp_path / "out.jsonl", code=3)
    assert candids_in(tmp_path) == [1, 2, 3]
    assert re.findall(r"alerts, partition 0, offset (\d+): .*CRC", done.stderr) == list("1236")


@pytest.mark.parametrize("pattern", ["ztf_*_programid1", "^ztf_[0-9]+_programid1$"])
def test_a_pattern_follows_topics_as_they_appear(kafka, start, tmp_path, pattern):
    kafka.produce("ztf_20250311_programid1_other", [packet(9)])
    consumer = start("a", topic=pattern)
    for candid, night in enumerate(("20250311", "20250312")):
        kafka.produce(f"ztf_{night}_programid1", [packet(candid)])
        wait_for(lambda candid=candid: candid in candids_in(tmp_path))
    stop(consumer)
    assert candids_in(tmp_path) == [0, 1]


def add_dead_topics(kafka, death):
    for night in range(20250301, 20250321):
        kafka.command(f"topic ztf_{night}_programid1 1")
        kafka.command(death.format(f"ztf_{night}_programid1"))


@pytest.mark.parametrize("death", ["spoil {} 3", "spoil {} 29", "lead {} 0 -1"])
def test_dead_topics_are_passed_over_in_one_line(kafka, drain, tmp_path, death):
    add_dead_topics(kafka, death)
    assert "serve no topic" in drain("-o", "-", topic="ztf_*_programid1", code=1).stderr
    kafka.produce("ztf_20250321_programid1", map(packet, range(5)), partitions=2)
    log = drain("-o", tmp_path / "out.jsonl", "--group", "h", topic="ztf_*_programid1").stderr
    assert candids_in(tmp_path) == list(range(5))
    (line,) = [line for line in log.splitlines() if "ztf_" in line]
    assert "passing over 20 topics" in line


def test_a_run_without_an_end_also_passes_over_dead_topics(kafka, start, tmp_path):
    add_dead_topics(kafka, "spoil {} 3")
    consumer = start("a", topic="ztf_*_programid1")
    wait_for_log(tmp_path / "a.log", "passing over 20 topics")
    kafka.produce("ztf_20250321_programid1", [packet(1)])
    wait_for(lambda: candids_in(tmp_path) == [1])
    stop(consumer)
    assert (tmp_path / "a.log").read_text().count("ztf_") == 1


def test_a_date_in_the_topic_stands_for_the_last_nights(kafka, drain, tmp_path):
    began = time.time()
    for days_ago in range(4):
        date = time.strftime("%Y%m%d", time.gmtime(began - days_ago * 86400))
        kafka.produce(f"ztf_{date}_programid1", [packet(days_ago)])
    drain("-o", tmp_path / "out.jsonl", topic="ztf_{date}_programid1")
    recent = candids_in(tmp_path)
    drain("-o", tmp_path / "out.jsonl", "--group", "h", topic="ztf_{date-2}_*")
    if time.time() // 86400 != began // 86400:
        pytest.skip("midnight passed")
    assert recent == [0, 1] and candids_in(tmp_path) == [0, 0, 1, 1, 2]


def overflow(kafka, candids):
    """Fills partition 0 past the mock's 5 MB, and returns how many of these it has dropped."""
    padding = {"padding": "x" * 200_000}
    large = [container([alert(i, [point(0, 19)])], metadata=padding) for i in candids]
    kafka.produce("alerts", large)
    return len(candids) - len(kafka.messages("alerts"))


def test_alerts_that_expired_unread_are_counted_once(kafka, drain, tmp_path):
    drain("-o", tmp_path / "out.jsonl")  # nothing to read yet
    expired = overflow(kafka, range(40))
    log = drain("-o", tmp_path / "out.jsonl", code=3).stderr
    assert expired > 0 and candids_in(tmp_path) == list(range(expired, 40))
    assert f"{expired} messages expired unread, the first in alerts, partition 0" in log
    assert re.search(f"{expired} +unreadable", log) and "starling: \n" not in log
    assert "expired" not in drain("-o", "-").stderr
    assert "expired before this group began" in drain("-o", "-", "--group", "new").stderr


def test_alerts_that_expire_during_a_run_are_counted(kafka, start, tmp_path):
    kafka.produce("alerts", [packet(0)])
    consumer = start("a", "--kafka=session.timeout.ms=30000")
    wait_for(lambda: candids_in(tmp_path) == [0])
    consumer.send_signal(signal.SIGSTOP)
    overflow(kafka, range(1, 41))
    consumer.send_signal(signal.SIGCONT)
    wait_for(lambda: 40 in candids_in(tmp_path))
    consumer.terminate()
    assert consumer.wait(60) == 3
    assert f" {41 - len(rows_in(tmp_path))} messages expired" in (tmp_path / "a.log").read_text()


def test_rows_are_published_keyed_by_object(kafka, starling, enrich, night):
    starling("enrich", night, *QUICK, "-o", kafka.url("rows"))
    messages = kafka.messages("rows")
    rows = [json.loads(message.value()) for message in messages]
    assert [message.key().decode() for message in messages] == [row["object_id"] for row in rows]
    want = enrich(night, "--no-classify")
    assert len(rows) == len(want) and all(row in want for row in rows)


def test_nothing_is_committed_while_the_sink_s_broker_is_down(kafka, start, tmp_path):
    with MockKafka() as results:
        consumer = start("a", "-o", results.url("rows"))
        wait_for_log(tmp_path / "a.log", "6 partitions")
        results.command("down")
        kafka.produce("alerts", [packet(1), b"unreadable, and behind an unfinished alert"])
        wait_for_log(tmp_path / "a.log", "offset 1")
        time.sleep(1.5)  # three intervals between commits
        assert sum(kafka.committed("g", "alerts")) == 0
        results.command("up")
        wait_for(lambda: sum(kafka.committed("g", "alerts")) == 2)
        assert len(results.messages("rows")) == 1
        consumer.send_signal(signal.SIGINT)
        assert consumer.wait(60) == 3


@pytest.mark.parametrize("strategy", ["range", "cooperative-sticky"])
def test_a_rebalance_commits_nothing_that_is_not_durable(kafka, start, tmp_path, strategy):
    setting = f"--kafka=partition.assignment.strategy={strategy}"
    with MockKafka() as results:
        stuck = start("a", "-o", results.url("rows"), setting)
        wait_for_log(tmp_path / "a.log", "6 partitions")
        results.command("down")
        kafka.produce("alerts", [*map(packet, range(12)), *[b"seen"] * 6], partitions=6)
        wait_for(lambda: (tmp_path / "a.log").read_text().count("offset 2") == 6)
        heir = start("b", setting)
        wait_for_log(tmp_path / "b.log", "the group gave")
        time.sleep(1.5)
        stuck.kill()
        wait_for(lambda: candids_in(tmp_path) == list(range(12)))
        heir.kill()


def test_a_sink_that_fails_leaves_its_alerts_for_the_next_run(kafka, drain, tmp_path):
    kafka.produce("alerts", map(packet, range(40)))

    def fill_the_disk_early():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    drain("-o", tmp_path / "out.jsonl", preexec_fn=fill_the_disk_early, code=1)
    assert kafka.committed("g", "alerts")[0] <= len(rows_in(tmp_path)) < 40
    drain("-o", tmp_path / "out.jsonl")
    assert set(candids_in(tmp_path)) == set(range(40))


def test_refused_rows_fail_the_run_and_commit_nothing(kafka, drain):
    kafka.produce("alerts", [packet(1)])
    kafka.command(f"fail {PRODUCE} {TOPIC_DENIED} 10")
    assert "authorization failed" in drain("-o", kafka.url("rows"), code=1).stderr
    assert sum(kafka.committed("g", "alerts")) == 0


def test_a_consumer_waits_for_its_broker_and_can_stop_in_an_outage(kafka, start, tmp_path):
    kafka.produce("alerts", [packet(1)])
    kafka.command("down")
    consumer = start("a")
    wait_for_log(tmp_path / "a.log", "retrying")
    kafka.command("up")
    wait_for(lambda: candids_in(tmp_path) == [1])
    kafka.command("down")
    stop(consumer)


def test_faults_that_retrying_cannot_mend_end_the_run(kafka, drain):
    assert "none_" in drain("-o", "-", topic="none_*", code=1).stderr
    login = ["security.protocol=sasl_plaintext", "sasl.mechanism=SCRAM-SHA-512"]
    login += ["sasl.username=me", "sasl.password=secret"]  # the mock has no SASL
    log = drain("-o", "-", *(f"--kafka={setting}" for setting in login), code=1).stderr
    assert "cannot log in" in log and "secret" not in log
    kafka.command(f"fail {JOIN_GROUP} {GROUP_DENIED} 10")
    assert "authorization failed" in drain("-o", "-", code=1).stderr


def test_kafka_4_s_group_protocol_can_be_chosen(kafka, starling, tmp_path):
    kafka.produce("alerts", map(packet, range(6)), partitions=6)
    flags = ["--group", "g", "--until-end", "--kafka", "group.protocol=consumer", *QUICK]
    starling("enrich", kafka.url("alerts"), *flags, "-o", tmp_path / "out.jsonl", timeout=90)
    assert candids_in(tmp_path) == list(range(6)) and kafka.committed("g", "alerts") == [1] * 6


def test_a_properties_file_is_read_as_people_save_it(kafka, drain, tmp_path):
    kafka.produce("alerts", [packet(1)])
    lines = ["\ufeff# ZTF", "", "  consumer.auto.offset.reset : latest ", "producer.unknown=1"]
    (tmp_path / "a.properties").write_bytes("\r\n".join(lines).encode())
    assert drain("-o", "-", "--kafka-config", tmp_path / "a.properties").stdout == ""
    flags = ["--kafka-config", tmp_path / "a.properties", "--kafka", "auto.offset.reset=earliest"]
    assert json.loads(drain("-o", "-", *flags, "--group", "other").stdout)["candid"] == 1


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("{url}", "needs --group"),
        ("{url} a.avro --group g", "the only input"),
        ("{url} --group g -o {url}", "the topic that is being read"),
        ("a.avro --until-end", "need a kafka:// input"),
        ("kafka://{address} --group g", "expected kafka://HOST:PORT/TOPIC"),
        ("kafka://me:secret@{address}/t --group g", "no user or password"),
        ("kafka://{address}/a[0-9] --group g", 'starts with "^"'),
        ("kafka://{address}/^a[ --group g", "not a regular expression"),
        ("kafka://{address}/a{{date-31}} --group g", "N from 0 to 30"),
        ("kafka://{address}/a{{date}}{{date}} --group g", "may hold one"),
        ("{url} --group g -o kafka://{address}/rows{{date}}", "not to a pattern"),
        ("{url} --group g -o kafka://{address}/rows*", "not to a pattern"),
        ("{url} --group g --kafka secret", "--kafka: expected KEY=VALUE"),
        ("{url} --group g --kafka-config bad", 'bad, line 2: No such configuration property: "x"'),
    ],
)
def test_misuse_is_explained_without_repeating_secrets(
    kafka, starling, tmp_path, arguments, complaint
):
    (tmp_path / "bad").write_text("sasl.password=secret\nx=secret\n")
    words = arguments.format(url=kafka.url("alerts"), address=kafka.address).split()
    done = starling("enrich", *words, *QUICK, code=2, cwd=tmp_path, timeout=60)
    assert complaint in done.stderr and "secret" not in done.stderr
