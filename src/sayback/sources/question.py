"""The error that an import raises when it needs an answer."""

from collections.abc import Mapping

from sayback.errors import SaybackError


class ImportQuestion(SaybackError):
    """The export does not settle something, and an option of `import_` must.

    `question` is for a form, and names no command-line flag. `choices` gives each answer with its label.
    """

    def __init__(self, question: str, remedy: str, *, option: str, choices: Mapping[str, str]) -> None:
        super().__init__(f"{question} {remedy}")
        self.question = question
        self.option = option
        self.choices = dict(choices)
