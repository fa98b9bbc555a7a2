"""Weighing the two sides on one stretch of data."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith.commands.repeating import infer_command, weigh_command
from wavesmith.commands.requests import DataRequest, SamplingRequest, tested
from wavesmith.commands.weighing.sides import Sides
from wavesmith.inference.weighing.contest import Contest
from wavesmith.inference.weighing.outcome import SIDES, Weighing, weighing_of


def weigh_one(
    sides: Sides,
    data: DataRequest,
    sampling: SamplingRequest,
    settings: Mapping[str, Any],
    folder: Path | None,
    report: bool,
) -> Weighing:
    contest = Contest(sides.model, sides.rivals)
    played = contest.round_of(tested(contest, data, sampling))
    with own_threads():
        weighing = weighing_of(contest, played, sides.remarks, settings)
    commands: dict[str, Any] = {"command": weigh_command(weighing.model.settings, settings, folder)}
    for name, subfolder in SIDES.items():
        if result := getattr(weighing, name):
            commands[name] = replace(
                result, command=infer_command(result.settings, folder and folder / subfolder)
            )
    weighing = replace(weighing, **commands)
    if folder:
        weighing.save(folder)
        if report:
            from wavesmith.report.weighing import write_report

            announce("Drawing the report")
            write_report(weighing, folder)
    return weighing
