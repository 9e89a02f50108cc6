"""The one error that stands for a user's mistake."""


class InputError(ValueError):
    """Input that cannot be used. The message says where, and what was expected.

    Commands print it and pages show it, without a traceback.
    """
