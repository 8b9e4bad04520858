"""What the Explore page remembers."""

from ui import session


class ExploreTab(session.Tab):
    CLASSES = "Classes"
    RECORD = "Record"
    GALLERY = "Gallery"
    HEALTH_CHECK = "Health check"
    SIZES_AND_COLOURS = "Sizes and colours"
    SKIPPED_FILES = "Skipped files"
