"""How the server is to run. It is kept in the environment, so `streamlit run` can be told too."""

import os
from dataclasses import asdict, dataclass, fields

_PREFIX = "CNN_WORKBENCH_"


@dataclass(frozen=True)
class Serving:
    share: str = ""
    """'code' for a class, or 'open' to let anybody join."""
    url: str = ""
    """The address that visitors use."""
    cluster: str = ""

    @classmethod
    def read(cls) -> "Serving":
        return cls(*(os.environ.get(_PREFIX + field.name.upper(), "") for field in fields(cls)))

    def apply(self) -> None:
        os.environ.update(
            {_PREFIX + name.upper(): text for name, text in asdict(self).items() if text}
        )
