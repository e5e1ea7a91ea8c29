"""Files for the browser and the API. Results are computed afresh, as `export` computes them."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.http import FileResponse, Http404

from studies.models import Study
from studies.reporting.export import export_results, list_files
from studies.reporting.payments import list_payments, read_bonus, write_payment_lists
from studies.reporting.results import compute_results
from studies.spec.files import tidy_settings, write_toml
from studies.status import require_prepared

PAYMENT_LISTS = ("approve.txt", "review.csv", "bonus.csv")


def attach(content: bytes, name: str) -> FileResponse:
    return FileResponse(io.BytesIO(content), as_attachment=True, filename=name)


@contextmanager
def make_scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".", dir=settings.MEDIA_ROOT) as folder:
        yield Path(folder)


def download_settings(study: Study) -> FileResponse:
    return attach(write_toml(tidy_settings(study.spec)).encode(), f"{study.slug}.toml")


def download_all(study: Study, simulated: bool) -> FileResponse:
    require_prepared(study)
    file = io.BytesIO()
    with make_scratch() as folder, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        export_results(compute_results(study, simulated), folder)
        for path in sorted(folder.rglob("*.*")):
            archive.write(path, path.relative_to(folder))
    return attach(file.getvalue(), f"{study.slug}{'-simulated' * simulated}.zip")


def download_file(study: Study, simulated: bool, name: str) -> FileResponse:
    require_prepared(study)
    files = list_files(compute_results(study, simulated))
    with make_scratch() as folder:
        if name in files:
            files[name](folder / "file")
        if not (folder / "file").exists():
            raise Http404
        content = (folder / "file").read_bytes()
    return attach(content, f"{study.slug}{'-simulated' * simulated}-{Path(name).name}")


def download_payments(study: Study, name: str, bonus: str) -> FileResponse:
    if name not in PAYMENT_LISTS:
        raise Http404
    amount = read_bonus(bonus.strip()) if name == "bonus.csv" else None
    with make_scratch() as folder:
        (folder / name).touch()  # A bonus of nothing has no lines.
        write_payment_lists(list_payments(study), folder, amount)
        return attach((folder / name).read_bytes(), f"{study.slug}-{name}")
