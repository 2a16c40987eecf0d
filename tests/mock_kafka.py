"""librdkafka's mock cluster, on loopback. It keeps only about 5 MB of each partition."""

import socket
import struct
import subprocess
import time

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from locations import BUILD


class MockKafka:
    """One broker, at `address`, which runs until the `with` block ends."""

    def __enter__(self):
        self.process = subprocess.Popen(
            [BUILD / "tests" / "mock_kafka"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("127.0.0.1:")
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=30)

    def command(self, line):
        """One of those that tools/mock_kafka.c lists."""
        print(line, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "ok\n"

    def url(self, topic):
        return f"kafka://{self.address}/{topic}"

    def produce(self, topic, values, partitions=1, key=None):
        """Deals the values out over the first `partitions` partitions, in turn."""
        producer = Producer({"bootstrap.servers": self.address, "batch.num.messages": 1})
        failures = []
        for i, value in enumerate(values):
            producer.produce(
                topic,
                value,
                key,
                partition=i % partitions,
                on_delivery=lambda e, _: failures.append(e),
            )
        assert producer.flush(30) == 0 and not any(failures)

    def produce_damaged(self, topic, count):
        """Stores, in partition 0, a batch of `count` messages that fails its checksum."""
        batch = struct.pack(">ibIhiqqqhii", 0, 2, 0, 0, count - 1, 0, 0, -1, -1, -1, count)
        batch = struct.pack(">qi", 0, len(batch) + 100) + batch + bytes(100)
        request = struct.pack(">hhihhhiih", 0, 3, 1, -1, -1, 1, 5000, 1, len(topic))  # Produce v3
        request += topic.encode() + struct.pack(">iii", 1, 0, len(batch)) + batch
        with socket.create_connection(self.address.split(":")) as broker:
            broker.sendall(struct.pack(">i", len(request)) + request)
            assert broker.recv(1000)

    def _consumer(self, group):
        return Consumer(
            {
                "bootstrap.servers": self.address,
                "group.id": group,
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 20,
            }
        )

    def topics(self):
        """Each topic's name and its number of partitions."""
        with self._consumer("observer") as consumer:
            topics = consumer.list_topics(timeout=30).topics
        return {name: len(topic.partitions) for name, topic in topics.items()}

    def messages(self, topic):
        """All that a topic holds, as confluent_kafka messages."""
        left, found, deadline = self.topics().get(topic, 0), [], time.monotonic() + 60
        with self._consumer("observer") as consumer:
            consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in range(left)])
            while left:
                assert time.monotonic() < deadline
                if (message := consumer.poll(0.1)) is None:
                    continue
                if message.error():
                    assert message.error().code() == KafkaError._PARTITION_EOF
                    left -= 1
                else:
                    found.append(message)
        return found

    def committed(self, group, topic):
        """The group's offset in each partition; 0 where it has none."""
        partitions = [TopicPartition(topic, p) for p in range(self.topics()[topic])]
        with self._consumer(group) as consumer:
            return [max(p.offset, 0) for p in consumer.committed(partitions, timeout=30)]
