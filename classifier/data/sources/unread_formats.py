"""Formats that people bring and that aren't read here, each with what to do about it."""

import re

_ADVICE = {
    r"dcm|dicom|ima": "It is a DICOM file, which can't be read here. Export the pictures as PNG "
    "from a DICOM viewer.",
    r"nii|nii\.gz|mha|nrrd": "It is a 3D scan, which can't be read here. Export its slices as PNG.",
    r"rar|7z|z\d\d|zst": "It is a kind of archive that can't be read here. Unpack it, and import "
    "the folder.",
    r"cr[23]|nef|arw|dng|raf|orf|rw2|psd|svg|pdf|jp2|jxl": "Pictures in this format can't be read "
    "here. Export them as JPEG or PNG.",
    r"mp4|mov|avi|mkv|webm": "It is a video. Save some of its frames as JPEG.",
    r"xml": "XML annotations can't be read here. Export the labels as CSV, with a file name and a "
    "label in each row, or give each class a folder.",
    r"mat|h5|hdf5|tfrec(ords?)?|arrow|pkl|pickle|pt": "Data in this format can't be read here. "
    "Save the pictures as PNG, with a folder for each class or a CSV table of their labels.",
}
_LABEL_FILES = re.compile(r"\.(xml|mat|csv|tsv|jsonl?|xlsx?|ods|labels|parquet)$", re.IGNORECASE)


def advice_for(path: str, content: bytes = b"") -> str | None:
    if content[128:132] == b"DICM":  # Scanners write these without an extension.
        path = ".dcm"
    for suffixes, advice in _ADVICE.items():
        if re.search(rf"\.({suffixes})$", path, re.IGNORECASE):
            return advice
    return None


def is_advice(reason: str) -> bool:
    return reason in _ADVICE.values()


def may_hold_labels(path: str) -> bool:
    return bool(_LABEL_FILES.search(path))
