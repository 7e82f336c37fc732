"""This package judges what became of a subject: `subject` gathers its weights, and `outcome` names the result."""

from hang_assets.history.judging.subject import DAYS_EACH_SIDE, Judge

__all__ = ["DAYS_EACH_SIDE", "Judge"]
