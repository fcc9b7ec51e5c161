"""Run a job file on workers that Slurm starts, over TLS: see docs/deploying.md."""

import math
import sys
from pathlib import Path

import click
import dask
from dask_jobqueue import SLURMCluster
from distributed import Security

import screening
from screening.pipeline.job import make_job

_GIGABYTES_A_WORKER = 1.5  # With its models loaded.
_NO_DASHBOARD = "127.0.0.1:0"


def gigabytes(job: Path, cores: int) -> int:
    """With room for the job's memory limit, so that a greedy molecule is rejected before Slurm ends its workers."""
    settings = make_job(job)
    ab_initio = settings.method not in (None, "fast")
    _, limit = settings.limits(ab_initio)
    # Large calculations come together, where a greedy molecule in the fast stages is rare.
    return math.ceil(cores * _GIGABYTES_A_WORKER + limit * (cores if ab_initio else 2))


@click.command(help=__doc__)
@click.argument("job", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--interface", required=True, help="The private network that joins the nodes, such as ib0.")
@click.option("--jobs", default=4, show_default=True, help="Slurm jobs, each on one node.")
@click.option("--cores", default=16, show_default=True, help="Workers in each job.")
@click.option("--walltime", default="04:00:00", show_default=True)
@click.option("--queue", help="Slurm's partition.")
@click.option("--account")
def main(job: Path, interface: str, jobs: int, cores: int, walltime: str, queue: str, account: str) -> None:
    # Other users share the network. These keys last for one run, in files of this folder that only you can read.
    security = Security.temporary()
    client_keys = {"ca-file": security.tls_ca_file, "client": security.get_tls_config_for_role("client")}
    with (
        SLURMCluster(
            n_workers=jobs * cores,
            cores=cores,
            processes=cores,
            memory=f"{gigabytes(job, cores)} GB",
            walltime=walltime,
            queue=queue,
            account=account,
            interface=interface,
            security=security,
            shared_temp_directory=str(Path.cwd()),
            scheduler_options={"dashboard": False, "dashboard_address": _NO_DASHBOARD},
            worker_extra_args=["--no-dashboard", "--dashboard-address", _NO_DASHBOARD],
        ) as cluster,
        dask.config.set({f"distributed.comm.tls.{name}": value for name, value in client_keys.items()}),
    ):
        print(screening.run(job, scheduler=cluster.scheduler_address), file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except screening.ScreeningError as error:
        sys.exit(f"Error: {error}")
