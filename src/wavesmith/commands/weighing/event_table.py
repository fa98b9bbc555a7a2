"""The table of `--events`: on each row a name or a time, and optionally that event's files."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith._util.inputs.spreadsheet import Sheet, as_number, read_sheet
from wavesmith.commands.requests import DataRequest

_NAMES, _TIMES = ("event", "name"), ("time", "gps", "trigger_gps")
_FILE_COLUMN = re.compile(r"(?:(strain|psd)[\s_-]+)?([a-z]\d)(?:[\s_-]+(strain|psd))?")


@dataclass(frozen=True, eq=False)
class EventRow:
    name: str
    folder_name: str
    data: DataRequest | str  # or why there are none


def read_events(table: Path, common: DataRequest) -> tuple[list[EventRow], list[str]]:
    """The rows, and the columns that mean nothing here. `common` holds what a row leaves open."""
    sheet = read_sheet(table, (*_NAMES, *_TIMES), _TIMES, labels=_NAMES)
    if not sheet.rows:
        raise InputError(f"{table}: lists no events. Add one row for each, below the header.")
    columns = list(sheet.rows[min(sheet.rows)])
    meanings = [_meaning(column) for column in columns]
    if twice := [
        column for column, each in zip(columns, meanings, strict=True) if each and meanings.count(each) > 1
    ]:
        raise InputError(f"{table}: the columns `{twice[0]}` and `{twice[1]}` say the same. Keep one.")
    named = {each: column for column, each in zip(columns, meanings, strict=True) if each}
    rows: dict[str, EventRow] = {}
    for line, cells in sheet.rows.items():
        given = {each: cells[column] for each, column in named.items() if cells[column]}
        name = given.get(("name", "")) or given.get(("time", "")) or f"line {line}"
        folder_name = re.sub(r"[^\w.+-]|^\.", "_", name)[:80]
        if folder_name.lower() in rows:
            raise InputError(
                f"{table}, line {line}: {name} is listed twice, or its name is too like another's."
            )
        try:
            data: DataRequest | str = _data(sheet, line, named, given, common)
        except InputError as error:
            data = str(error)
        rows[folder_name.lower()] = EventRow(name, folder_name, data)
    return list(rows.values()), [column for column in columns if column not in named.values()]


def _meaning(column: str) -> tuple[str, str] | None:
    """What the column holds, and for which detector."""
    if found := _FILE_COLUMN.fullmatch(column):
        return found[1] or found[3] or "strain", found[2].upper()
    kind = "name" if column in _NAMES else "time" if column in _TIMES else column
    return (kind, "") if kind in ("name", "time", "detectors") else None


def _data(
    sheet: Sheet,
    line: int,
    named: dict[tuple[str, str], str],
    given: dict[tuple[str, str], str],
    common: DataRequest,
) -> DataRequest:
    where, time = f"{sheet.file}, line {line}", None
    if ("time", "") in given and (time := as_number(sheet.with_point(line, named["time", ""]))) is None:
        raise InputError(f"{where}: the time is {given['time', '']}. Give GPS seconds.")
    # A spreadsheet shows a GPS time as 1.24244E+09, and may save it so.
    if (
        time
        and (short := re.fullmatch(r"\d[.,](\d*)e\+?0*9", given["time", ""].lower()))
        and len(short[1]) < 9
    ):
        raise InputError(f"{where}: the time {short[0]} has lost its last digits. Write it out in full.")
    strain, psd = (
        {
            detector: sheet.file.parent / Path(text.replace("\\", "/")).expanduser()
            for (each, detector), text in given.items()
            if each == kind
        }
        for kind in ("strain", "psd")
    )
    files = strain or common.strain
    if files and time is None:
        raise InputError(f"{where}: has strain files, but no time. Give its GPS time.")
    if not files and ("name", "") not in given:
        raise InputError(f"{where}: has no strain. Give its files, --strain, or a name that GWOSC knows.")
    detectors = re.findall(r"\w+", given.get(("detectors", ""), "")) or common.detectors
    event = None if files else given["name", ""]
    return replace(
        common,
        event=event,
        time=time,
        strain=files,
        psd={**(common.psd or {}), **psd} or None,
        detectors=detectors,
    )
