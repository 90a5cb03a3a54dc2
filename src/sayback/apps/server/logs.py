"""Logs for a terminal or for a collector, without anything that people wrote."""

import json
import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from sayback.errors import safe_traceback


def log_config(log_format: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`, which uvicorn calls in each worker."""
    # uvicorn's notes on starting and stopping are of use to an operator, but not to someone at a terminal.
    formatter, level = (JsonFormatter, "INFO") if log_format == "json" else (TextFormatter, "WARNING")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"own": {"()": f"{__name__}.{formatter.__name__}"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "own"}},
        "loggers": {"sayback": {"level": "INFO"}, "uvicorn.error": {"level": level}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
    }


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname} {record.getMessage()}"
        return f"{line}\n{trace}" if (trace := _trace(record)) else line


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **(record.args if isinstance(record.args, Mapping) else {}),
        }
        if trace := _trace(record):
            entry["exception"] = trace
        return json.dumps(entry, default=str)


def _trace(record: logging.LogRecord) -> str:
    error = record.exc_info[1] if record.exc_info else None
    return "" if error is None else safe_traceback(error)
