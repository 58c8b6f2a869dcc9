"""Hints on how to fix a line that is not valid TOML, chosen by the line and `tomllib`'s message."""

import re

from oddsmith.model.errors import quoted

_KEY = r"""(?:[A-Za-z0-9_.-]+|"[^"]*"|'[^']*')"""
_GROUPED = r"[-+]?[1-9][0-9]{0,2}(?:[,.'\u2019\s][0-9]{3})+"


def explained(error: str, text: str) -> str:
    """Return the message for an error of `tomllib`, with the line that it names and a hint."""
    lines = text.split("\n")
    found = re.search(r"\(at line ([0-9]+), column", error)
    line = lines[int(found[1]) - 1] if found else text.rstrip().rpartition("\n")[2]
    hint = _hint(error, re.sub(r"(^|\s)#.*", "", line).strip(" \t\r"))
    message = f"This is not valid TOML: {error}. The line is {quoted(line.strip())}."
    return f"{message} {hint}" if hint else message


def _hint(error: str, line: str) -> str | None:
    if "Cannot overwrite" in error:
        return "That key is given twice. Keep one."
    if "Cannot declare" in error:
        return "That table is given twice. Put all its lines under one heading."
    if re.search("[\u2018\u201c\u201d\u201e«»]", line):
        return 'Use straight quotes, as in "off".'
    if re.search(r"[^\S \t]", line) and not re.search(rf"= *{_GROUPED}$", line):
        return "It has a special space, such as a no-break one. Type the spaces again."
    if line.startswith("```"):
        return "Take out the lines of backticks."
    if re.search(r"(^|\s)(//|/\*)|^;", line):
        return "A comment starts with #."
    if "Unclosed array" in error or (error.endswith("document)") and line.endswith(",")):
        return "A list needs a comma between its entries, and a ] after the last."
    if line.startswith("["):
        return "A table's heading is one word in brackets, alone on its line, as in [points]."
    if line.startswith("{"):
        return "This looks like JSON. Write a line for each key, as in target = 5000."
    key, equals, value = (part.strip() for part in line.partition("="))
    if not equals:
        if found := re.fullmatch(rf"({_KEY})(?:\s*:\s*|\s+)([0-9]+|\".*\"|true|false)", line):
            return f"A key and its value need = between them: {found[1]} = {found[2]}"
        return "A line is KEY = VALUE, a [heading], or a comment after #."
    if not key:
        return "A key must come before the =."
    if not re.fullmatch(_KEY, key):
        return _key_hint(key)
    return _value_hint(key, value)


def _key_hint(key: str) -> str:
    if re.fullmatch(r"[0-9]+\+", key):
        return f'A key with a + needs quotes: "{key}"'
    if re.fullmatch(r"[0-9][0-9, ]+", key):
        return f"Write the faces together: {re.sub('[, ]', '', key)}"
    return "A key is one word of plain letters, digits and _, as in min_bank."


def _value_hint(key: str, value: str) -> str | None:
    if not value:
        return f"{quoted(key)} needs a value after the =, on the same line."
    if value.startswith("="):
        return "Write one = only."
    if value[0] in "\"'":
        if value.count(value[0]) % 2:
            return f"The text needs a {value[0]} at each end."
        if "\\" in value:
            return "In quotes a backslash starts an escape. Write a path with / instead."
    if value[-1] in ",;" and "[" not in value:
        return f"Leave out the {value[-1]} at the end."
    if "=" in value and not value.startswith("{"):
        return "Give each key a line of its own."
    if re.fullmatch(_GROUPED, value):
        return f"A number takes no separators: {key} = {re.sub('[^-0-9]', '', value)}"
    if re.fullmatch("0[0-9]+", value):
        return f"A number takes no 0 in front: {key} = {value.lstrip('0') or 0}"
    if re.fullmatch(r"\(?[0-9]+([,\s]+[0-9]+)+\)?", value):
        return f"A list goes in brackets: {key} = [{', '.join(re.findall('[0-9]+', value))}]"
    if re.match(r"\[.*[A-Za-z]", value):
        return 'Words in a list need quotes, as in [300, "never"].'
    if value.lower() in ("true", "false"):
        return f"Write it in small letters: {key} = {value.lower()}"
    if re.fullmatch(r"[^\W\d][\w ./-]*", value):
        return f'Words need quotes: {key} = "{value}"'
    if value[0].isdigit():
        return "Write the number in digits alone, as in 5000."
    return None
