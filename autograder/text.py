"""Makes anyone's text safe to show."""


def printable(text: str) -> str:
    """Spell out control and other invisible characters, except line ends and tabs."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in "\n\t" else ascii(character)[1:-1]
        for character in text
    )


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]} ..."
