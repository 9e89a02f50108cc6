"""The mailroom learner's questions, in one place. People are 0..n-1.

Answers are shared between callers: treat them as read-only.
"""

from blicketlab.model_backend.mailroom.catalogue import forms_of
from blicketlab.model_backend.mailroom.masks import canonical
from blicketlab.model_backend.mailroom.newcomers import Newcomer, newcomer
from blicketlab.model_backend.mailroom.observation import Belief, Hypothesis, observe
from blicketlab.model_backend.mailroom.parameters import Company
from blicketlab.model_backend.mailroom.transfer import System, Transfer, is_copy, transfer

__all__ = [
    "Belief",
    "Company",
    "Hypothesis",
    "Newcomer",
    "System",
    "Transfer",
    "canonical",
    "forms_of",
    "is_copy",
    "newcomer",
    "observe",
    "transfer",
]
