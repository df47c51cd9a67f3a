"""One self-contained HTML file that shows a space and how far to trust it."""

from labelspace.report._page import write_report

__all__ = ["write_report"]
