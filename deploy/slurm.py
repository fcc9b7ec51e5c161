"""Run a job file on workers that Slurm starts, over TLS: see docs/deploying.md."""

import sys
from pathlib import Path

import click
import dask
from dask_jobqueue import SLURMCluster
from distributed import Security

import screening

_GIGABYTES_A_CORE = 2
_NO_DASHBOARD = "127.0.0.1:0"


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
            memory=f"{_GIGABYTES_A_CORE * (cores + 1)} GB",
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
        try:
            print(screening.run(job, scheduler=cluster.scheduler_address), file=sys.stderr)
        except screening.ScreeningError as error:
            raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
