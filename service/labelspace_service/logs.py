"""Structured logs: one JSON object a line, on stderr."""

import logging
import sys
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
logger = logging.getLogger("labelspace")


def write_line(level: str, message: str, **fields: object) -> None:
    """Requests are logged through this directly, at a tenth of the `logging` module's cost."""
    message = message.encode(errors="backslashreplace").decode()
    line = {"time": datetime.now(UTC), "level": level, "message": message, **fields}
    with suppress(OSError, ValueError):  # a full disk or a closed pipe must not fail a request
        sys.stderr.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE).decode())


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = {"logger": record.name}
        if current := request_id.get():
            fields["request_id"] = current
        if record.exc_info:
            trace = logging.Formatter().formatException(record.exc_info)
            fields["exception"] = trace.encode(errors="backslashreplace").decode()
        write_line(record.levelname.lower(), record.getMessage(), **fields)


def configure_logs(level: str) -> None:
    logging.basicConfig(handlers=[_Handler()], level=logging.WARNING, force=True)
    logger.setLevel(level.upper())
    logging.getLogger("dbos").handlers.clear()
    logging.getLogger("dbos").propagate = True
