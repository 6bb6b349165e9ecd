"""Messages that know the arguments they name, so that the command can name its flags instead."""

from typing import Any, NamedTuple, Self


class Argument(NamedTuple):
    name: str
    value: Any = None
    """What to show it with, as in `engine="auto"`. With `...` it shows as `engine=`."""

    def __str__(self) -> str:
        if self.value is None or self.value is ...:
            return self.name + "=" * (self.value is ...)
        if isinstance(self.value, str):
            return f'{self.name}="{self.value}"'
        return f"{self.name}={self.value!r}"


class InPython(str):
    """Advice that only a program can follow."""


class InCommand(str):
    """Advice that only a user of the command can follow."""


class Message(str):
    """The text of its parts, for an error or a warning. It keeps the parts."""

    parts: tuple[str | Argument, ...]

    def __new__(cls, *parts: str | Argument) -> Self:
        shown = (str(part) for part in parts if not isinstance(part, InCommand))
        message = super().__new__(cls, "".join(shown))
        message.parts = parts
        return message


class Urgent(Message):
    """A warning that the command shows at once, and not when it has finished."""


X, Y, WEIGHTS = Argument("X"), Argument("y"), Argument("sample_weight")
