"""The name to record for a command, or for a visitor where there is no sign-in."""

import getpass


def local_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "local"
