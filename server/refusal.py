"""A request that is turned down, with one of the codes of docs/protocol.md."""

from typing import Any


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error": code, "message": message} | details
