"""Errors whose message is written for the user: one line with the cause and the fix."""


class WorkbenchError(Exception):
    """Base of every error that the app and the command line show as it is."""


class ImageError(WorkbenchError):
    """A file can't be turned into pixels."""


class NotAnImageError(ImageError):
    """A file's content is none of the supported image formats."""


class DatasetError(WorkbenchError):
    """A folder or archive can't be used as a dataset."""


class SettingsError(WorkbenchError):
    """Settings are out of range, or describe a network that can't be built."""


class RunError(WorkbenchError):
    """A run can't do what was asked of it, or its training failed."""


class PretrainedBaseError(WorkbenchError):
    """A pretrained base's weights can't be had."""


class ExportError(WorkbenchError):
    """A model can't be exported, or its export predicts something else."""


class QuotaError(WorkbenchError):
    """A guest of a shared server asked for more than their share."""


class StorageError(WorkbenchError):
    """Something in the data folder is missing or damaged."""


class NewerFormatError(StorageError):
    """Something was stored by a later version."""


class DatasetChangedWarning(UserWarning):
    """A run is continued on its own images, which are no longer its dataset's."""


def explain(error: WorkbenchError | OSError) -> str:
    if isinstance(error, WorkbenchError):
        return str(error)
    if isinstance(error, FileNotFoundError) and error.filename:
        return f"There is no file or folder at '{error.filename}'. Check the spelling."
    if isinstance(error, PermissionError):
        return (
            f"'{error.filename or error}' is open in another program, or you may not use it. "
            "Close that program, or check the permissions, and try again."
        )
    return f"{error.strerror or error}. Check the free disk space, and the folder's permissions."


def cause_of(error: BaseException) -> str:
    """One short line about an unexpected error."""
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200]


def explain_import(error: ImportError) -> str:
    if "DLL" in str(error):  # Python and TensorFlow each have their own words around it.
        return (
            "Windows lacks a library that this app needs. Install the Microsoft Visual C++ "
            "Redistributable from https://aka.ms/vs/17/release/vc_redist.x64.exe, and start again."
        )
    return f"A library could not be loaded ({cause_of(error)}). Install the requirements again."
