import pytest

from screening import ScreeningError
from screening.pipeline.job import make_job


def job_file(folder, text):
    (folder / "job.toml").write_text(text)
    return folder / "job.toml"


def test_paths_are_beside_the_file_and_flags_override(tmp_path):
    file = job_file(tmp_path, '\ufeffinputs = "a.smi"\nout = "lake"\nei-model = "mine"\nworkers = 4\ntime_limit = 5')
    job = make_job(file, scheduler="tcp://127.0.0.1:1", time_limit=9, derivatize=None)
    assert (job.inputs, job.out, job.ei_model) == (
        [str(tmp_path / "a.smi")],
        str(tmp_path / "lake"),
        str(tmp_path / "mine"),
    )
    assert (job.workers, job.scheduler, job.time_limit) == (None, "tcp://127.0.0.1:1", 9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wrokers = 2", "Unknown setting wrokers in .*job.toml: the settings are inputs, out"),
        ("workers = 0", "Bad setting workers in .*: it should be greater"),
        ('stages = "ei,nmr"', "Bad setting stages"),
        ("partition-size = 100", "multiple of 16"),
        ('workers = 2\nscheduler = "x"', "not both"),
        ("out = lake", "not valid TOML"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    with pytest.raises(ScreeningError, match=message):
        make_job(job_file(tmp_path, text))
