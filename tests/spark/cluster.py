"""Runs Spark with two executor processes, and an S3 server, all on the loopback device."""

import contextlib
import os
import shlex
import socket
import subprocess
from pathlib import Path

from harness import GCTRAIL, wait_until

SPARK = Path(os.environ["GCT_SPARK"]).parents[1]
LOOPBACK = "127.0.0.1"
TWO_EXECUTORS = "local-cluster[2,1,1024]"
REGION = "test-region-1"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": "made-up-id", "AWS_SECRET_ACCESS_KEY": "made-up-secret"}
SETTINGS = {
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.master.rest.enabled": "false",
    "spark.executor.memory": "512m",
    "spark.sql.shuffle.partitions": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.cores.max": "2",
    "spark.task.maxFailures": "1",
    "spark.log.level": "ERROR",
}

# Notes which executor runs it. It then waits for a second one, so that a quick executor cannot take
# all the work before the other has started.
WITNESS = """#!/bin/sh
pid=$$
until tr '\\0' ' ' </proc/$pid/cmdline | grep -q CoarseGrainedExecutorBackend; do
    pid=$(sed -n 's/^PPid:\\s*//p' /proc/$pid/status)
    [ "$pid" -gt 1 ] || exit 99
done
touch {notes}/$pid
until [ "$(ls {notes} | wc -l)" -ge 2 ]; do sleep 0.1; done
exec {gctrail} "$@"
"""


def make_witness(folder):
    """Returns a stand-in for gctrail, and the folder that gets a file for each executor."""
    program, notes = folder / "witness", folder / "executors"
    notes.mkdir()
    paths = {"notes": shlex.quote(str(notes)), "gctrail": shlex.quote(str(GCTRAIL))}
    program.write_text(WITNESS.format(**paths))
    program.chmod(0o755)
    return program, notes


def environment(home):
    """Passes on none of the user's settings and credentials, and asks no metadata service."""
    (package,) = {path.resolve() for path in SPARK.glob("lib/python3*/site-packages/pyspark")}
    return {
        "PATH": f"{SPARK / 'bin'}:{os.environ['PATH']}",
        "HOME": str(home),
        "LANG": "C.UTF-8",
        # These runs are too short for the optimising compiler to pay off.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYSPARK_PYTHON": str(SPARK / "bin" / "python"),
        "SPARK_HOME": str(spark_home(home, package)),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_HOSTNAME": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(home),
        "AWS_EC2_METADATA_DISABLED": "true",
        **CREDENTIALS,
    }


def spark_home(home, package):
    """The workers write below SPARK_HOME, so it is a folder of links."""
    folder = home / "spark"
    if not folder.exists():
        folder.mkdir()
        for name in "bin", "jars", "python":
            (folder / name).symlink_to(package / name)
    return folder


def submit(home, script, *arguments, status=0, master=TWO_EXECUTORS):
    options = [word for item in SETTINGS.items() for word in ("--conf", "=".join(item))]
    command = [SPARK / "bin" / "spark-submit", "--master", master, *options]
    done = subprocess.run(
        [*command, script, *arguments],
        cwd=home,
        env=environment(home),
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == status, done.stdout[-4000:] + done.stderr[-4000:]
    return done


def python(home, code, *arguments):
    """Runs code in Spark's Python, which has pyarrow, and returns what it prints."""
    command = [SPARK / "bin" / "python", "-c", code, *arguments]
    return subprocess.check_output(command, env=environment(home), text=True, timeout=300)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.socket()) for _ in range(count)]
        for listener in listeners:
            listener.bind((LOOPBACK, 0))
        return [listener.getsockname()[1] for listener in listeners]


@contextlib.contextmanager
def s3_server(folder):
    """Starts SeaweedFS, which accepts only CREDENTIALS, and yields its URL."""
    folder.mkdir()
    parts = "master", "volume", "filer", "s3"
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names))))
    command = [os.environ["GCT_WEED"], f"-logdir={folder}", "server", f"-dir={folder}", "-s3"]
    command += [f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.telemetry=false"]
    command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=16", "-volume.max=40"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    settings = {"HOME": str(folder), "AWS_EC2_METADATA_DISABLED": "true", **CREDENTIALS}
    with open(folder / "log", "wb") as log:
        server = subprocess.Popen(command, cwd=folder, env=settings, stdout=log, stderr=log)

    def is_listening():
        assert server.poll() is None, (folder / "log").read_text()
        with socket.socket() as client:
            return client.connect_ex((LOOPBACK, ports["s3.port"])) == 0

    try:
        wait_until(is_listening)
        yield f"http://{LOOPBACK}:{ports['s3.port']}"
    finally:
        server.kill()
        server.wait()
