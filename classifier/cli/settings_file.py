"""Read the file that `--config` names."""

import json
import tomllib
from pathlib import Path
from typing import Any

from classifier.core.errors import SettingsError
from classifier.data.sources.encoding import to_text


def read_settings(path: Path) -> dict[str, Any]:
    try:
        text = to_text(path.read_bytes())
        is_json = text.lstrip().startswith("{")
        return dict(json.loads(text) if is_json else tomllib.loads(text))
    except OSError as error:
        raise SettingsError(f"'{path}' can't be read ({error.strerror}). Check the path.") from None
    except ValueError as error:
        raise SettingsError(f"'{path}' is not valid JSON or TOML: {error}.") from None
