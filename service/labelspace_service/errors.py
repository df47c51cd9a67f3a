"""The service's own errors, and how any failure is put into words."""

import errno

from labelspace.errors import LabelspaceError

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class BusyError(LabelspaceError):
    """Too much is waiting already. The same request can succeed later."""


class UnavailableError(LabelspaceError):
    """The database cannot be reached or opened."""


class StorageError(LabelspaceError):
    """The disk is full, or refuses writes."""


class JobEndedError(LabelspaceError):
    """Stops work on a job that was cancelled, or that another worker has finished."""


def explain(error: BaseException) -> LabelspaceError | None:
    """`error` as one with a cause and a remedy, or None where it is a bug of ours."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
            return StorageError(
                "There is no room left on the disk. Nothing was stored. "
                "Free some space and try again."
            )
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, LabelspaceError):
        return error
    if isinstance(error, MemoryError):
        return LabelspaceError("Memory ran out. Use less data or a larger machine.")
    return None
