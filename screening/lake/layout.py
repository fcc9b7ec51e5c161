"""Where each file of a lake lives, relative to its root."""

MANIFEST = "manifest.json"
BATCHES = "batches"
INPUT = "input"
TABLES = "tables"
ARRAYS = "arrays"
INDEX = "index"
CACHE = "cache"
COMMITS = "_commits"
COUNTS = f"{COMMITS}/counts.json"
STAGING = "_tmp"
INGESTING = f"{STAGING}/input"
LOCK = "_lock"


def batch(number: int) -> str:
    return f"{BATCHES}/{number}.json"


def raw_input(partition: int) -> str:
    return f"{INPUT}/{partition:06}.parquet"


def table(name: str, stage: str, partition: int) -> str:
    # Every stage has rejects, and no stage may alter another's file.
    suffix = f"-{stage}" if name == "rejects" else ""
    return f"{TABLES}/{name}/{partition:06}{suffix}.parquet"


def shard(name: str, partition: int) -> str:
    return f"{ARRAYS}/{name}/c.{partition}.0"


def index(partition: int) -> str:
    return f"{INDEX}/{partition:06}.bin"


def model(digest: str) -> str:
    return f"models/{digest}"


def model_files(digest: str) -> str:
    return f"{model(digest)}.json"


def cached(digest: str) -> str:
    return f"{CACHE}/{digest}.json"


def markers(stage: str) -> str:
    return f"{COMMITS}/{stage}"


def marker(stage: str, partition: int) -> str:
    return f"{markers(stage)}/{partition:06}.json"


def staging(lake_id: str) -> str:
    """Only a client makes this folder, so a worker left over from a deleted lake cannot write to its successor."""
    return f"{STAGING}/{lake_id}"
