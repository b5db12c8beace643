"""A real one-node Slurm, in namespaces of its own: it has only loopback, and its daemons end with it."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.builds import ENVIRONMENT
from support.videos import wait_until

PATH = f"{ENVIRONMENT['PATH']}:/usr/sbin:/sbin"
UNSHARE = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child"]
PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch", "ip", "unshare", "nsenter"]

# The node claims more CPUs than it has, so that no task waits for another.
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={0}/munge.socket,cred_expire=5
StateSaveLocation={0}
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=64
PartitionName=all Nodes=localhost Default=YES
"""

# The first process of the namespaces. It ends when its stdin closes, and the kernel then kills the others.
# Slurm cannot resolve even 127.0.0.1 without a second address.
START = """
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
munged -F --force --key-file="$PWD/key" --socket="$PWD/munge.socket" --pid-file="$PWD/pid" --seed-file="$PWD/seed" &
until [ -S munge.socket ]; do kill -0 $!; sleep 0.1; done
slurmctld -D -c &
slurmd -D -N localhost &
touch started
read -r _
"""


def why_no_cluster():
    if absent := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        return f"a test Slurm needs {', '.join(absent)}"
    if os.geteuid() != 0 or subprocess.run([*UNSHARE, "true"], capture_output=True, check=False).returncode != 0:
        return "a test Slurm needs root, and the right to make namespaces"
    return None


@dataclass(frozen=True)
class Cluster:
    holder: int
    environment: dict

    def attempt(self, *command, cwd=Path("/")):
        spaces = f"/proc/{self.holder}/ns"
        enter = ["nsenter", f"--net={spaces}/net", f"--uts={spaces}/uts", "--"]
        argv = [*enter, *map(str, command)]
        return subprocess.run(
            argv, cwd=cwd, env=self.environment, capture_output=True, text=True, timeout=300, check=False
        )

    def run(self, *command, **options):
        done = self.attempt(*command, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def statuses(self, job):
        """Wait for a job array, and return each task's exit status."""
        wait_until(lambda: not self.run("squeue", "--noheader", "--jobs", job))
        rows = self.run("squeue", "--noheader", "--jobs", job, "--states=all", "--array", "-O", "ArrayTaskID,exit_code")
        return {int(task): os.waitstatus_to_exitcode(int(code)) for task, code in map(str.split, rows.splitlines())}


@contextmanager
def running_cluster(folder, settings):
    """Start Slurm with its files in `folder`. Its jobs get the environment variables of `settings`."""
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder))
    (folder / "key").touch(0o600)
    (folder / "key").write_bytes(os.urandom(128))
    inherited = {
        name: value for name, value in ENVIRONMENT.items() if not name.startswith(("SLURM", "SBATCH", "SQUEUE"))
    }
    environment = {**inherited, "SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH}
    command = [*UNSHARE, "bash", "-ec", START]
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.PIPE) as holder:
        wait_until(lambda: holder.poll() is not None or (folder / "started").exists())
        assert holder.poll() is None, "the cluster did not start"
        cluster = Cluster(holder.pid, {**environment, **settings})
        wait_until(lambda: cluster.attempt("sinfo", "--noheader", "--format=%t").stdout.strip() == "idle")
        yield cluster
