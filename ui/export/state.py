"""What the Export page remembers."""

from ui import session

FORMAT = session.Parameter("format")
