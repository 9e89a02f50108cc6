"""Statistics on arrays of answers. Nothing here knows of files or pages."""


class NotComputable(Exception):
    """The data do not allow this statistic. The message says why, as the end of a sentence."""
