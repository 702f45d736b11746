"""The errors that a user's input can cause. The command line prints each as one line."""


class GostyleError(ValueError):
    """Input that gostyle cannot work with. The message names the cause."""


class UnknownPlayerError(GostyleError):
    """The player is in none of the games, or it is unclear who is meant."""


class NoUsableGamesError(GostyleError):
    """Every game had to be left out of an estimate."""


class FileFormatError(GostyleError):
    """A model or dictionary file is damaged, of another kind, or from a newer release."""
