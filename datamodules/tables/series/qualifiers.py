"""Columns that say what a row's number is: its channel, its unit, its commodity and its quality."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from datamodules.errors import InputError
from datamodules.tables.cells.sheet import Cells, Sheet
from datamodules.tables.options import ReadOptions, option
from datamodules.tables.series.time_columns import repeats
from datamodules.tables.values.units import KWH_PER_UNIT, POWER, mentions_other_unit, unit_called, unit_in
from datamodules.tables.values.words import distinct, is_blank, meanings
from datamodules.tables.vocabulary import plain

_WORDS = {
    "unit": (*KWH_PER_UNIT, "ignore"),
    "commodity": ("electricity", "gas", "other_commodity", "ignore"),
    "channel": ("use", "export", "ignore"),
    "quality": ("actual", "estimated", "missing", "ignore"),
}
_WAYS_OUT = {
    "unit": ("kwh", "wh", "kw", "ignore"),
    "commodity": ("electricity", "gas", "ignore"),
    "channel": ("use", "export", "ignore"),
    "quality": ("actual", "estimated"),
}
_FLOWS = {
    "ignore": re.compile(r"rea[ck]ti[ev]|blind|无功"),
    "export": re.compile(r"export|inje[ck]t|generat|einspeis|teruglever|feedin|surplus|反向|发电"),
    "use": re.compile(r"import|consum|offtake|afname|bezug|verbr[au]|generalsupply|controlledload|正向"),
}
_ESTIMATED = re.compile(r"estim[aé]|stimat|sch[aä]tz|geschat|substitut|ersatz|估")
_MEASURED = re.compile(r"actual|real|measured")
_QUALITY = re.compile(r"qualit|calidad|kwalit|laatu|kvalit|质量")
_CHANNEL = re.compile(r"register|channel|stream|flow")
_REGISTER = re.compile(r"register(id|no|number|code|name)?|channel(id|no|number|code|name)")
_GENERIC = re.compile(
    r"((read(ing)?|energy|service|fuel|data|validation|meter|product|supply|usage|record)?"
    r"(type|status|flag|kind|method|source|code)?|typ|tipo|medium|utility|类型)"
)
_BESIDE_COMMODITY = re.compile(r"usage|consumption|supply|meter|service|verbrauch|verbruik")
_FEW = 12  # distinct cells in a column of flags


def flow_in(text: str) -> str | None:
    """`use`, `export` or `ignore`, where a channel's name or a header says which."""
    flows = [flow for flow, pattern in _FLOWS.items() if pattern.search(plain(text))]
    return "ignore" if "ignore" in flows or mentions_other_unit(text) else flows[0] if len(flows) == 1 else None


class Verdict(NamedTuple):
    """By row. A scalar stands for all rows."""

    scale: np.ndarray  # to kWh or kW; NaN where the row states no unit
    foreign: np.ndarray  # no active electrical energy
    export: np.ndarray
    estimated: np.ndarray
    missing: np.ndarray
    gas: np.ndarray  # and so foreign too


class Qualifiers:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._known = {role: meanings(words, options) for role, words in _WORDS.items()}
        self._yes_no = meanings(("yes", "no"), options)
        self._seen: defaultdict[str, dict[str, str | None]] = defaultdict(dict)  # by role: each text's meaning
        self._watched: defaultdict[str, set[str]] = defaultdict(set)
        self.units: set[str] = set()  # that the rows in use have stated

    def _meaning(self, role: str, text: str, header: str = "") -> str | None:
        word, known = plain(text), self._known[role]
        if role == "unit":
            return known.get(word) or unit_called(text)
        if role == "channel":  # E1 and B1 are NEM12's
            return known.get(word) or known.get(re.sub(r"(?<=^[ebqk])\w$", "", word)) or flow_in(text)
        if role == "quality":
            asks = [pattern for pattern in (_ESTIMATED, _MEASURED) if pattern.search(plain(header))]
            if len(asks) == 1 and word in self._yes_no:  # a column of flags
                return "estimated" if (self._yes_no[word] == "yes") == (asks == [_ESTIMATED]) else "actual"
            spelled = "estimated" if _ESTIMATED.search(word) else None
            return known.get(word) or known.get(re.sub(r"(?<=^[aesf])\d\d$", "", word)) or spelled
        return known.get(word) or known.get(_BESIDE_COMMODITY.sub("", word))

    def find(self, sheet: Sheet, free: Collection[int], roles: Collection[str]) -> dict[str, int]:
        """The column of each role that the sheet has."""
        named = {role: sheet.header.find(role) for role in _WORDS if role in roles or sheet.header.mapped(role)}
        found = {role: place for role, place in named.items() if place is not None and place in free}
        if "unit" in found and plain(sheet.header.names[found["unit"]]) == "unit" and not sheet.header.mapped("unit"):
            cells = sheet.sample(found["unit"])
            if cells and not any(self._meaning("unit", text) in KWH_PER_UNIT for text in cells):
                del found["unit"]  # a flat, say
        for place in (place for place in free if place not in found.values()):
            name, texts = sheet.header.names[place], {text for text in sheet.sample(place) if not is_blank(text)}
            if len(texts) <= _FEW and not unit_in(name):
                role = next((role for role in roles if self._fits(role, sheet, place, texts - {name})), None)
                found |= {role: place} if role and role not in found else {}
        return found

    def _fits(self, role: str, sheet: Sheet, place: int, texts: set[str]) -> bool:
        header = sheet.header.names[place]
        name, words = plain(header), [self._meaning(role, text, header) for text in texts]
        if role == "quality" and (_ESTIMATED.search(name) or _QUALITY.search(name) or _MEASURED.fullmatch(name)):
            return True
        if role == "channel" and _REGISTER.fullmatch(name) and texts and repeats(sheet, [place]):  # and so no dial
            return True
        if not words or None in words:
            return False
        spelled_out = any(len(text) > 2 or not text.isascii() for text in texts)
        if role == "unit":
            return any(len(text) > 1 for text in texts)
        if role == "channel":  # B1 is also a tariff's name
            flows = any(map(flow_in, texts)) and (_GENERIC.fullmatch(name) or _FLOWS["export"].search(name))
            return bool(_CHANNEL.search(name) or flows)
        return bool(_GENERIC.fullmatch(name)) and (spelled_out or (role == "quality" and name.startswith("read")))

    def _words(self, role: str, sheet: Sheet, place: int, cells: Cells, rows: np.ndarray) -> np.ndarray:
        """Each row's word, or "". Only `rows` must be understood."""
        places, texts = distinct(cells[place])
        words = [self._meaning(role, text, sheet.header.names[place]) for text in texts]
        if role == "quality" and plain(sheet.header.names[place]) == "rowquality":  # Ausgrid's NA is "not actual"
            words = [word or ("estimated" if text == "NA" else None) for word, text in zip(words, texts, strict=True)]
        seen = self._seen[role]
        seen |= {texts[at].strip(): words[at] for at in np.unique(places[rows])}
        unknown = [text for text, word in seen.items() if word is None and not is_blank(text)]
        if unknown and (len(seen) > 1 or role in ("unit", "commodity")):  # a lone code tells no rows apart
            first, *others = (f"values.{word}=WORD" for word in _WAYS_OUT[role])
            raise InputError(
                f"{sheet.where(place)}: it is not known what {role} {unknown[0][:40]!r} is. Set {option(first)}"
                f"{''.join(f', {other}' for other in others)}, or pass the column over with columns.ignore=NAME."
            )
        return np.array([word or "" for word in words], str)[places]

    def judge(self, sheet: Sheet, columns: Mapping[str, int], cells: Cells, rows: np.ndarray) -> Verdict:
        """`rows` says which have a reading."""
        words: defaultdict[str, np.ndarray] = defaultdict(lambda: np.array(""))
        foreign = np.array(False)
        for role in (role for role in _WORDS if role in columns):
            words[role] = self._words(role, sheet, columns[role], cells, rows & ~foreign)
            foreign = foreign | np.isin(words[role], ("ignore", "gas", "other_commodity"))
        units = words["unit"]
        if "channel" in columns and "unit" not in columns:  # as in `Active Import Interval (kW)`
            places, texts = distinct(cells[columns["channel"]])
            units = np.array([unit_in(text) or "" for text in texts], str)[places]
        scale = np.array(np.nan)
        for unit in (unit for unit in KWH_PER_UNIT if units.ndim and (rows & ~foreign & (units == unit)).any()):
            scale = np.where(units == unit, KWH_PER_UNIT[unit], scale)
            self.units.add(unit)
        if self.units & set(POWER) and self.units - set(POWER):
            raise InputError(
                f"{sheet.header.where} has rows in {' and '.join(sorted(self.units))}, which mixes energy and power. "
                f"Leave one out with {option('values.ignore=WORD')}."
            )
        quality = words["quality"]
        export, gas = words["channel"] == "export", words["commodity"] == "gas"
        return Verdict(scale, foreign, export, quality == "estimated", quality == "missing", gas)

    def watch(self, sheet: Sheet, places: Collection[int], cells: Cells) -> None:
        """Refuse a column that is not used, as soon as one of its cells shows that it matters."""
        for place in places:
            seen = self._watched[sheet.where(place)]
            if len(seen) > 10 * _FEW:  # names or addresses
                continue
            seen.update(distinct(cells[place])[1][: 20 * _FEW])
            name = sheet.header.names[place]
            for text in sorted(seen):
                if role := self._telling_role(text) or _telling_letter(text, seen, name):
                    raise InputError(
                        f"{sheet.where(place)} holds {text!r}, which could change what its rows mean. "
                        f"Set {option(f'columns.{role}={name}')}, or pass it over with columns.ignore={name}."
                    )

    def _telling_role(self, text: str) -> str | None:
        word = plain(text)
        if word in KWH_PER_UNIT.keys() - {"w"} or (len(word) > 3 and unit_called(text)):
            return "unit"
        if (len(word) > 2 or not word.isascii()) and text != "EST":  # the time zone
            telling = {"commodity": ("gas", "other_commodity"), "quality": ("estimated",)}
            role = next((role for role, words in telling.items() if self._meaning(role, text) in words), None)
            return role or ("channel" if self._known["channel"].get(word) == "export" else None)
        return None


def _telling_letter(text: str, column: set[str], header: str) -> str | None:
    """The role of a column of single letters, such as A and E, or E and G."""
    letter, letters, generic = plain(text), set(map(plain, column)), _GENERIC.fullmatch(plain(header))
    if letter == "g" and letters - {""} == {"e", "g"}:
        return "commodity"
    estimate = letter == "e" or (letter in ("s", "f") and generic and "a" in letters)
    return "quality" if estimate and len(letters) > 1 and letters <= {"", *"aersfn"} else None
