"""Read the file that `--config` names."""

import json
import tomllib
from pathlib import Path
from typing import Any

from classifier.core.errors import SettingsError
from classifier.data.sources.encoding import to_text

_MAX_DEPTH = 20


def read_settings(path: Path) -> dict[str, Any]:
    try:
        text = to_text(path.read_bytes())
        is_json = text.lstrip().startswith("{")
        settings = dict(json.loads(text) if is_json else tomllib.loads(text))
        if _depth(settings) > _MAX_DEPTH:
            raise RecursionError
        return settings
    except RecursionError:
        raise SettingsError(
            f"'{path}' is nested over {_MAX_DEPTH} levels deep. Check its brackets."
        ) from None
    except OSError as error:
        raise SettingsError(f"'{path}' can't be read ({error.strerror}). Check the path.") from None
    except ValueError as error:
        raise SettingsError(f"'{path}' is not valid JSON or TOML: {error}.") from None


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0
