import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_has_every_file_and_reads_its_data_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(site := tmp_path / "site")

    def files(folder):
        paths = (path for path in (folder / "storeroom").rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(folder) for path in paths}

    assert files(site) == files(ROOT / "src")
    script = "from storeroom._demo import corpus; assert corpus.material().phones; print(corpus.__file__)"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=site, text=True)
    assert Path(printed.strip()).is_relative_to(site)
