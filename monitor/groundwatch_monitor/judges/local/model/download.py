"""Finds the model's files, downloading them the first time."""

import sys
from pathlib import Path

from groundwatch_monitor.model.errors import JudgeUnavailable

FILES = ("config.json", "tokenizer.json", "model.safetensors")


def model_folder(name: str, revision: str, folder: Path | None) -> Path:
    """The user's folder if there is one, or else that revision of the hub's model."""
    if folder is None:
        return _from_hub(name, revision)
    path = folder.expanduser()
    if missing := [file for file in FILES if not (path / file).is_file()]:
        raise JudgeUnavailable(
            f"The local judge's model folder {path} lacks {', '.join(missing)}. Copy them there from "
            f"the Hugging Face model {name}, or leave the folder unset to download it."
        )
    return path


def _from_hub(name: str, revision: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(name, file, revision=revision) for file in FILES]
    folders = {Path(path).parent if isinstance(path, str) else None for path in cached}
    if len(folders) == 1 and (folder := folders.pop()):
        return folder
    print(f"Downloading the local judge's model, {name} (about 570 MB, once)", file=sys.stderr)
    try:
        paths = [hf_hub_download(name, file, revision=revision) for file in FILES]
    except Exception as error:  # the hub's, its HTTP client's and the disk's errors share no base class
        raise JudgeUnavailable(
            f"Could not download the local judge's model {name}: {error}\nCheck the network and the free "
            f"disk space, or copy its {', '.join(FILES)} to a folder and set that as the judge's model."
        ) from error
    return Path(paths[-1]).parent
