"""A real Apache Kafka broker in KRaft mode on loopback, run from Apache's own Maven artifacts."""

import hashlib
import json
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import closing
from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient, KafkaProducer
from platformdirs import user_cache_path

POM = Path(__file__).with_name("kafka-pom.xml")
USER, PASSWORD = "watcher", "watcher-test-password"


def missing_tools():
    needed = ["java"] if _jar_folder().exists() else ["java", "mvn"]
    return [tool for tool in needed if not shutil.which(tool)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    """A broker that is already running."""

    def __init__(self, address):
        self.address = address

    def new_topic(self, partitions=2, **configs):
        name = f"turns-{uuid.uuid4().hex[:8]}"
        with closing(self.admin()) as admin:
            admin.create_topics(
                {name: {"num_partitions": partitions, "replication_factor": 1, "configs": configs}}
            )
            admin.wait_for_topics([name])
        return name

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address)

    def producer(self, **options):
        return KafkaProducer(bootstrap_servers=self.address, **options)

    def produce(self, topic, events, partition=None, **options):
        with closing(self.producer(**{"linger_ms": 20, "batch_size": 500_000} | options)) as producer:
            for number, event in enumerate(events, 1):
                value = json.dumps(event).encode() if isinstance(event, dict) else event
                last = producer.send(topic, value, key=None if value else b"gone", partition=partition)
                if number % 10_000 == 0:
                    last.get(60)
            producer.flush()


class Broker(Cluster):
    """Has a plain listener, and one with TLS and SASL."""

    def __init__(self, folder, heap="512m"):
        self._folder = folder = Path(folder)
        self._port, secure, controller = free_port(), free_port(), free_port()
        super().__init__(f"127.0.0.1:{self._port}")
        self.secure_address = f"127.0.0.1:{secure}"
        self.ca_file = folder / "ca.pem"
        self._issue_certificate(folder / "broker.pem")
        login = "org.apache.kafka.common.security"
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAIN://{self.address},SECURE://{self.secure_address},CONTROLLER://127.0.0.1:{controller}",
            "listener.security.protocol.map": "PLAIN:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "PLAIN",
            "log.dirs": folder / "data",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.secure.plain.sasl.jaas.config": (
                f'{login}.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
            ),
            "listener.name.secure.scram-sha-512.sasl.jaas.config": f"{login}.scram.ScramLoginModule required;",
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
        }
        self._properties = folder / "server.properties"
        self._properties.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        self._java = [
            "java",
            f"-Xmx{heap}",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            f"{_jars()}/*",
        ]
        scram = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        formatting = [
            "kafka.tools.StorageTool",
            "format",
            "-t",
            "groundwatch-test-kafka",
            "-c",
            self._properties,
        ]
        subprocess.run([*self._java, *formatting, "--add-scram", scram], check=True, capture_output=True)

    def start(self):
        with (self._folder / "broker.log").open("a") as log:
            self._process = subprocess.Popen(
                [*self._java, "kafka.Kafka", self._properties], stdout=log, stderr=log
            )
        deadline = time.monotonic() + 90
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    self.admin().close()
                    return
            time.sleep(0.2)
        self._process.kill()
        raise RuntimeError("Kafka did not start:\n" + (self._folder / "broker.log").read_text())

    def stop(self):
        self._process.terminate()
        try:
            self._process.wait(30)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def _issue_certificate(self, keystore):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        issued = authority.issue_cert("127.0.0.1")
        key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        keystore.write_bytes(key + issued.cert_chain_pems[0].bytes())


def _jar_folder():
    return user_cache_path("groundwatch-tests") / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"


def _jars():
    folder = _jar_folder()
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        copy = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", POM, *copy], check=True)
        partial.rename(folder)
    return folder
