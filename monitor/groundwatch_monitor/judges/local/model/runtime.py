"""OpenVINO, imported so that it cannot report on its users."""

import sys

# Importing OpenVINO imports its model converter, which sends a usage event. We convert nothing, and
# OpenVINO carries on without the converter when that import fails.
_CONVERTER = "openvino.tools.ovc"
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

if sys.modules[_CONVERTER] is None:
    del sys.modules[_CONVERTER]

__all__ = ["ops", "ov"]
