import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_installed_import_name_begins_with_groundwatch():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {Path(folder).name.partition("_")[0] for folder in wheel["packages"]} == {"groundwatch"}


def test_a_users_own_modules_may_have_our_folders_names(tmp_path):
    for name in ("monitor", "consumers", "dashboards"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'user'")
    code = "from groundwatch import score; import monitor; print(monitor.OWNER, score.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "user score\n"
