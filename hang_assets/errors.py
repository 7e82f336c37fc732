"""Users are meant to read these errors. Each message names the cause and, where there is one, the remedy."""


class HangAssetsError(Exception):
    """A step could not do its work. Commands print the message and exit with status 1."""


class DamagedFileError(HangAssetsError):
    """One of the store's own files cannot be decoded."""

    def __init__(self, path: object, cause: object) -> None:
        super().__init__(str(path), str(cause))

    def __str__(self) -> str:
        path, cause = self.args
        return f"{path} is damaged: {cause}"


class UsageError(HangAssetsError):
    """The flags, settings, rules or store are not usable. Commands exit with status 2."""


class UnreadableInputError(UsageError):
    """One input file cannot be read at all. The message is the cause; the caller adds the file's name."""


class FromTheFutureError(UnreadableInputError):
    """A file's date has yet to come. The clock may be behind, so the next run tries again."""


class MissingExtraError(UsageError):
    """A feature needs a package that only an extra installs."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f"{feature} needs the extra '{extra}'. In a clone of Hang Assets, run: pip install '.[{extra}]'"
