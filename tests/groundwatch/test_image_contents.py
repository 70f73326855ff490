import tomllib
from pathlib import Path

from pathspec import PathSpec

ROOT = Path(__file__).parents[2]


def left_out(path):
    """Docker reads its patterns as Git does those that start with a slash, and the last match decides."""
    lines = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    anchored = ["!/" + line[1:] if line.startswith("!") else "/" + line for line in lines]
    places = [Path(path), *Path(path).parents[:-1]]
    matching = [
        line
        for line in anchored
        if any(map(PathSpec.from_lines("gitignore", [line.removeprefix("!")]).match_file, places))
    ]
    return bool(matching) and not matching[-1].startswith("!")


def test_settings_secrets_and_data_stay_out_of_the_image():
    private = [
        *(".env", ".env.production", "groundwatch.toml", "configs/ours.toml", "client.key", "turns.jsonl"),
        *("data/groundwatch.duckdb", "monitor/notes.txt", "groundwatch/.env", "groundwatch/groundwatch.toml"),
    ]
    assert [path for path in private if not left_out(path)] == []


def test_the_image_gets_what_its_build_needs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = ["pyproject.toml", "constraints.txt", "LICENSE", project["project"]["readme"]]
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        files = (file for file in (ROOT / package).rglob("*.*") if "__pycache__" not in file.parts)
        needed += {file.suffix: str(file.relative_to(ROOT)) for file in files}.values()
    assert [path for path in needed if left_out(path)] == []
