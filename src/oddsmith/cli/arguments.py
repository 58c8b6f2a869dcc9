"""Putting back together the words that a shell has split at people's spaces."""

import re

from oddsmith.api.loading import built_in_named
from oddsmith.model import typed

SETTING = re.compile(r"(?!-)[^/\\:=]*=")  # the start of NAME=VALUE, and not of a path or an option

_SPACED_NAMES = re.compile(r"(roll|sets|faces)=[^0-9,][^,]*")  # as in `roll=green green red`
_NAMES = re.compile(r"[^=]*=[A-Za-z]")  # as in `open=ones,full house`
_LONGEST_NAME = 4  # the words in a game's name


def tidied(words: list[str]) -> list[str]:
    """Return a command line as if it had been typed with every quote in place."""
    if words[:1] == ["help"]:
        return [*(word for word in words[1:2] if word != "help"), "--help"]
    if words[1:] == ["help"]:
        return [words[0], "--help"]
    if words == ["version"]:
        return ["--version"]
    takes_only_settings = words[:1] in (["advise"], ["solve"], ["table"])
    return words[:1] + _with_whole_values(_with_whole_name(words[1:]), takes_only_settings)


def _with_whole_name(words: list[str]) -> list[str]:
    """Join the first words if they name a game, as `Mississippi Marbles` does."""
    for count in range(min(len(words), _LONGEST_NAME), 1, -1):
        name = " ".join(words[:count])
        if " -" not in name and built_in_named(name):
            return [name, *words[count:]]
    return words


def _with_whole_values(words: list[str], takes_only_settings: bool) -> list[str]:
    """Join the pieces of `roll=1 5 2 3`, `score=3200, 4100` and `pot = 450`."""
    joined: list[str] = []
    awaits_value = False
    for word in words:
        last = joined[-1] if joined else ""
        if awaits_value or (word.startswith("=") and last):
            joined[-1] += word
        elif SETTING.match(last) and _continues(last, word, takes_only_settings):
            joined[-1] += word if last.endswith("=") else f" {word}"
        else:
            joined.append(word)
        awaits_value = word == "="
    return list(map(_without_last_comma, joined))


def _continues(setting: str, word: str, takes_only_settings: bool) -> bool:
    """Return whether a word is more of the value before it, and no player, strategy or option."""
    if word in (",", "/", "-") or re.fullmatch(r"[-+\[(,]?[0-9][-0-9,./_%\])]*", word):
        return True
    is_list_of_words = setting.endswith(",") and not typed.is_numeral(setting.partition("=")[2])
    is_list_of_words |= _SPACED_NAMES.fullmatch(setting) is not None
    is_list_of_words |= takes_only_settings and _NAMES.match(setting) is not None
    return is_list_of_words and "=" not in word and not word.startswith("-")


def _without_last_comma(word: str) -> str:
    """Drop a comma that only parts one setting from the next, as in `pot=450, left=3`."""
    is_one_die = re.fullmatch("roll=[0-9]{2},", word)  # there it says that 12 is not 1 and 2
    return word.removesuffix(",") if SETTING.match(word) and not is_one_die else word
