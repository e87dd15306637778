"""Real servers on free loopback ports. Each skips the test if its program is not installed."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

HOST = "127.0.0.1"
TOOLS = Path(__file__).parents[1] / ".tools" / "bin"


def program(name, package):
    """Where `.ci/tools` put it, on the path, or where Debian keeps PostgreSQL's servers."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = os.pathsep.join(map(str, [TOOLS, os.environ["PATH"], *debian]))
    return shutil.which(name, path=folders) or pytest.skip(f"{name} is not installed: {package}")


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def running(command, ready=lambda: True, stop=signal.SIGKILL, timeout_s=180, **options):
    """A process, once `ready()` holds. It is stopped on leaving, with its children."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, start_new_session=True, **options
        )
        try:
            deadline = time.monotonic() + timeout_s
            while not ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    pytest.fail(f"{command[0]} did not start:\n{log.read().decode()[-4000:]}")
                time.sleep(0.1)
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, stop)
            process.wait()


@contextmanager
def _scratch():
    # Not pytest's folder: another user must reach it, and a socket's path must be short.
    with tempfile.TemporaryDirectory(prefix="marineguard-") as folder:
        yield Path(folder)


@dataclass(frozen=True)
class S3:
    endpoint: str
    key: str
    secret: str
    bucket: str = "marineguard"

    @property
    def url(self):
        return f"s3://{self.bucket}"

    @property
    def environment(self):
        """All that s3fs needs; no client then asks a metadata service or reads `~/.aws`."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }

    def filesystem(self):
        """A client of its own, with no cached listings, to see what is really there."""
        import s3fs

        return s3fs.S3FileSystem(
            endpoint_url=self.endpoint,
            key=self.key,
            secret=self.secret,
            client_kwargs={"region_name": "us-east-1"},
            use_listings_cache=False,
            skip_instance_cache=True,
        )


@contextmanager
def s3():
    """SeaweedFS with one empty bucket. Its `environment` is set for as long as it runs."""
    weed = program("weed", "conda-forge's seaweedfs")
    parts = ("master", "volume", "filer", "s3")
    flags = [f"{part}.{kind}" for part in parts for kind in ("port", "port.grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    server = S3(f"http://{HOST}:{ports['s3.port']}", secrets.token_hex(8), secrets.token_hex(16))
    identity = {
        "name": "tests",
        "credentials": [{"accessKey": server.key, "secretKey": server.secret}],
        "actions": ["Admin", "Read", "List", "Tagging", "Write"],
    }
    with _scratch() as folder, pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for part in parts:
            # SeaweedFS has no setting to move these.
            left = Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock")
            stack.callback(left.unlink, missing_ok=True)
        for name, value in server.environment.items():
            patch.setenv(name, value)
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        settings = ports | {
            "dir": folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.peers": "none",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 64,
            "volume.minFreeSpace": "64MiB",
            "filer.localSocket": folder / "filer.sock",
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.localSocket": folder / "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [weed, "server", *(f"-{name}={value}" for name, value in settings.items())]
        with running(command, lambda: listening(ports["s3.port"]), cwd=folder):
            server.filesystem().mkdir(server.bucket)
            yield server


@dataclass(frozen=True)
class Postgres:
    port: int
    password: str
    user: str = "dagster"
    database: str = "postgres"

    @property
    def url(self):
        return f"postgresql://{self.user}:{self.password}@{HOST}:{self.port}/{self.database}"


@contextmanager
def postgres():
    """An empty database that asks for a password."""
    programs = Path(program("initdb", "Debian's postgresql")).resolve().parent
    server = Postgres(*free_ports(1), secrets.token_hex(16))
    with _scratch() as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        (folder / "password").write_text(server.password)
        subprocess.run(
            [
                programs / "initdb",
                *("--pgdata=data", f"--username={server.user}", "--pwfile=password"),
                *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"),
            ],
            check=True,
            capture_output=True,
            **options,
        )
        address = ["-h", HOST, "-p", str(server.port)]

        def ready():
            return subprocess.run([programs / "pg_isready", "-q", *address]).returncode == 0

        command = [programs / "postgres", "-D", "data", "-F", "-k", folder, *address]
        with running(command, ready, stop=signal.SIGQUIT, **options):
            yield server


@dataclass(frozen=True)
class Kubernetes:
    url: str
    token: str
    """An administrator's."""
    folder: Path

    @property
    def certificate(self):
        return self.folder / "apiserver.crt"

    def kubeconfig(self, token):
        """A file that logs in with the token."""
        path = self.folder / f"{secrets.token_hex(4)}.kubeconfig"
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        settings = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "tests", "cluster": cluster}],
            "users": [{"name": "tests", "user": {"token": token}}],
            "contexts": [{"name": "tests", "context": {"cluster": "tests", "user": "tests"}}],
            "current-context": "tests",
        }
        path.write_text(json.dumps(settings))
        return path

    def client(self):
        """Plain HTTP, as the administrator."""
        import ssl

        import httpx

        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.token}"},
            verify=ssl.create_default_context(cafile=self.certificate),
            trust_env=False,
            timeout=60,
        )


@contextmanager
def kubernetes():
    """An API server on etcd, with roles enforced. It has no controllers, so it starts no pod."""
    etcd = program("etcd", "conda-forge's etcd")
    apiserver = program("kube-apiserver", "conda-forge's kubernetes-server")
    openssl = program("openssl", "Debian's openssl")
    client_port, peer_port, port = free_ports(3)
    clients, peers = (f"http://{HOST}:{number}" for number in (client_port, peer_port))
    with _scratch() as folder:
        server = Kubernetes(f"https://{HOST}:{port}", secrets.token_hex(16), folder)
        (folder / "tokens.csv").write_text(f"{server.token},tests,1,system:masters\n")
        subprocess.run([openssl, "genrsa", "-out", folder / "accounts.key", "2048"], check=True)
        store = {
            "data-dir": "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        api = {
            "etcd-servers": clients,
            "bind-address": HOST,
            "advertise-address": HOST,
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "cert-dir": folder,
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": server.url,
            "service-account-key-file": "accounts.key",
            "service-account-signing-key-file": "accounts.key",
            "service-cluster-ip-range": "10.0.0.0/24",
        }

        def ready():
            if not listening(port):
                return False
            with server.client() as client:
                return client.get("/readyz").is_success

        with (
            running([etcd, *_flags(store)], lambda: listening(client_port), cwd=folder),
            running([apiserver, *_flags(api)], ready, cwd=folder),
        ):
            yield server


@contextmanager
def dask_cluster(workers=2):
    """The address of a scheduler. Its workers are processes, in another working directory."""
    from distributed import Client

    (port,) = free_ports(1)
    address = f"tcp://{HOST}:{port}"
    dask = Path(sys.executable).with_name("dask")
    local = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
    with _scratch() as folder, ExitStack() as stack:
        scheduler = [dask, "scheduler", "--port", port, *local]
        worker = [dask, "worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", "."]
        stack.enter_context(running(scheduler, lambda: listening(port), cwd=folder))
        for _ in range(workers):
            stack.enter_context(running([*worker, *local], cwd=folder))
        if workers:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=180)
        yield address


def _flags(settings):
    return [f"--{name}={value}" for name, value in settings.items()]
