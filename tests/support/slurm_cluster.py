"""A real one-node Slurm in a scratch folder, listening on loopback alone."""

import os
import shutil
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import wait_for, write


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def _configure(folder):
    host = socket.gethostname().partition(".")[0]
    for index in range(2):  # stand-in GPUs: copies of /dev/null
        os.mknod(folder / f"gpu{index}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    write(folder / "gres.conf", f"Name=gpu Type=a100 File={folder}/gpu[0-1]\n")
    write(folder / "cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    write(folder / "munge.key", os.urandom(128)).chmod(0o600)
    settings = {
        "ClusterName": "test",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmctldPort": _free_port(),
        "SlurmdPort": _free_port(),
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "AuthInfo": f"socket={folder}/munge.socket,cred_expire=10",
        "ProctrackType": "proctrack/linuxproc",
        "SlurmdParameters": "config_overrides",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
        "GresTypes": "gpu",
        "MpiDefault": "none",
        "KillWait": 3,
        "MinJobAge": 3600,  # tests look at jobs that ended minutes ago
        "StateSaveLocation": folder,
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=4000 Gres=gpu:a100:2",
    }
    partitions = ["main Default=YES", "gpu", "cpu", "short MaxTime=5"]
    lines = [f"{key}={value}" for key, value in settings.items()]
    return write(folder / "slurm.conf", [*lines, *(f"PartitionName={each} Nodes=ALL" for each in partitions)])


@contextmanager
def running_cluster():
    if not all(map(shutil.which, ["slurmctld", "slurmd", "munged"])) or os.geteuid():
        pytest.skip("needs root, and Debian's slurm-wlm and munge")
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        folder = Path(scratch)  # short, since a socket's path must be
        patch.setenv("SLURM_CONF", str(_configure(folder)))
        files = [
            f"--{option}={folder}/munge.{name}"
            for option, name in [("socket", "socket"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed")]
        ]
        daemons = [subprocess.Popen(["munged", "--foreground", "--force", *files])]
        try:
            wait_for((folder / "munge.socket").exists, 20)
            daemons += [subprocess.Popen([daemon, "-D"]) for daemon in ("slurmctld", "slurmd")]
            wait_for(lambda: slurm("sinfo", "-h", "-p", "main", "-o", "%t") == "idle", 60)
            yield
            slurm("scancel", "--user=root")
            wait_for(lambda: not slurm("squeue", "-h"), 60)
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()
