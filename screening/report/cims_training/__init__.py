"""The report of `train cims`: the tables and figures of Bortolussi et al. 2025, for the user's own data."""

from screening.report.cims_training.page import write_report
from screening.report.cims_training.tables import summary_text

__all__ = ["summary_text", "write_report"]
