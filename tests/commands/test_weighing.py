"""`weigh`: black holes must not pass for an exotic source, and an exotic source must be found."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavesmith as ws
from benchmarks.weighing import observed, remnant_model, remnant_run
from wavesmith.commands.requests import DataRequest
from wavesmith.commands.weighing.event_table import read_events
from wavesmith.commands.weighing.sides import Sides
from wavesmith.inference.weighing.outcome import choice
from wavesmith.sources.approximant import Approximant
from wavesmith.sources.single_run import source_of

VERDICTS = st.sampled_from(["signal", "poor-fit", "unconfirmed", "glitch", "noise"])


@pytest.fixture(scope="module")
def demo(demo_folder):
    return ws.load_weighing(demo_folder / "weighing")


@pytest.fixture(scope="module")
def remnants():
    return remnant_model(12)


def test_both_sides_share_the_data_and_the_priors(demo):
    plain = ws.bayes_factor(demo.model, demo.black_holes)
    assert not plain.remarks and demo.synthetic
    assert demo.split["fit"] + demo.split["occam"] == pytest.approx(plain.log_bayes_factor)
    assert (
        sum(demo.split.values()) == pytest.approx(demo.log_bayes_factor) == demo.priors[0]["log_bayes_factor"]
    )
    low, high = demo.log_bayes_factor_range
    assert low <= demo.log_bayes_factor <= high and len(demo.priors) == 9


def test_reweighting_gives_what_sampling_again_does(demo, demo_folder):
    shapes = {"total_mass": "log-uniform", "luminosity_distance": "uniform"}
    priors = {
        name: (
            demo.model.settings["priors"][name]["lower"],
            demo.model.settings["priors"][name]["upper"],
            shape,
        )
        for name, shape in shapes.items()
    }
    again = ws.weigh(demo_folder / "model.h5", like=demo.model, priors=priors, samples=300)
    [row] = [each for each in demo.priors if shapes.items() <= each.items()]
    assert abs(row["log_bayes_factor"] - demo.log_bayes_factor) > 1
    assert row["log_bayes_factor"] == pytest.approx(again.log_bayes_factor, abs=0.35)


def test_the_page_the_terminal_and_the_command(demo, demo_folder, command):
    page = (demo_folder / "weighing/report.html").read_text()
    assert f"Verdict: {demo.verdict}." in page and "Synthetic" in page and r"\begin{tabular}" in page
    assert set(ws.figures(demo)) == {"fits", "residuals", "posteriors", "priors"}
    printed = command("info", demo_folder / "weighing").stdout
    assert printed.startswith(f"Verdict: {demo.verdict}.") and "SYNTHETIC" in printed
    assert shlex.split(demo.command)[:2] == ["wavesmith", "weigh"]


def test_spinning_black_holes_are_not_boson_stars(data):
    binary = {"total_mass": 72.0, "mass_ratio": 1.25, "chi_1": 0.7, "chi_2": 0.7}
    strain = observed(Approximant("IMRPhenomTHM", 10.0, 10.0), binary, 24, np.random.default_rng(0))
    weighing = ws.weigh(data / "catalogs/boson-stars", **strain, samples=100)
    assert (
        weighing.verdict != "model"
        and weighing.split["fit"] < 0
        and "used as they are" in weighing.caveats[0]
    )
    below = weighing.below_band
    assert below["log_bayes_factor"] > 3 and below["snr"] == pytest.approx(below["optimal_snr"], abs=3)
    assert weighing.log_bayes_factor_range[0] <= weighing.log_bayes_factor - below["log_bayes_factor"]


def test_black_holes_are_tried_beyond_the_models_masses(model):
    binary = {"total_mass": 60.0, "mass_ratio": 1.2, "chi_1": 0.0, "chi_2": 0.0}
    strain = observed(Approximant("IMRPhenomXAS"), binary, 16, np.random.default_rng(1))
    weighing = ws.weigh(model, **strain, mass=(200, 400), samples=100)
    assert weighing.verdict == "black-holes" and weighing.sides[1]["masses"] == "lighter"
    assert weighing.black_holes.parameters["total_mass"]["median"] == pytest.approx(60, rel=0.15)


def test_a_long_lived_remnant_is_found_until_a_rival_has_it_too(remnants):
    strain = observed(source_of(remnant_run(0.91)), {"total_mass": 150.0}, 30, np.random.default_rng(2))
    weighing = ws.weigh(remnants, **strain, rival=[remnant_model(9)], samples=100)
    model, rival, black_holes = weighing.sides[:3]
    assert weighing.verdict == "undecided" and abs(weighing.log_bayes_factor) < 2
    assert model["verdict"] == rival["verdict"] == "signal"
    assert model["log_bayes_factor"] > black_holes["log_bayes_factor"] + 50


@given(VERDICTS, VERDICTS, st.floats(-20, 20), st.floats(0, 5), st.tuples(st.booleans(), st.booleans()))
def test_a_verdict_is_hard_to_earn(ours, theirs, middle, reach, converged):
    verdict = choice(ours, theirs, middle, middle - reach, middle + reach, converged)
    assert (verdict == "model") == (ours == "signal" and middle - reach >= 5 and converged[1])
    assert (verdict == "black-holes") == (theirs == "signal" and middle + reach <= -5 and converged[0])
    assert (verdict == "neither") == ("poor-fit" in (ours, theirs) and "signal" not in (ours, theirs))
    assert verdict not in ("glitch", "noise") or verdict == (ours if middle > 0 else theirs)


def test_a_catalog_is_built_and_too_few_runs_are_used_as_they_are(stand_in, tmp_path):
    assert Sides.of(stand_in, (), None, None, tmp_path).model.origin["model"] == str(tmp_path / "model.h5")
    broken = replace(
        stand_in.runs[1], modes={mode: each * np.nan for mode, each in stand_in.runs[1].modes.items()}
    )
    few = Sides.of(replace(stand_in, runs=(stand_in.runs[0], broken, stand_in.runs[2])), (), None, None, None)
    assert len(few.model.catalog) == 2 and broken.name in few.remarks[1]


def test_many_events_resume_and_survive_a_bad_one(demo_folder, command, tmp_path):
    shutil.copytree(demo_folder / "strain", tmp_path / "strain")
    files = "strain/H1.hdf5;strain/L1.hdf5"
    rows = [
        f"<b>loud</b>;1242442967,4;{files};x",
        f"quiet;1242442975;{files};",
        "lost;1242442967;none.h5;none.h5;",
        "empty;;;;",
    ]
    (tmp_path / "events.csv").write_text(
        "\n".join(["Name;GPS;H1;L1 strain;note", *rows]), encoding="utf-8-sig"
    )
    line = (
        "weigh",
        demo_folder / "model.h5",
        "--events",
        tmp_path / "events.csv",
        "--samples",
        100,
        "-o",
        tmp_path / "out",
    )
    assert command(*line).returncode == 3
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert [each["event"] for each in summary["events"]] == ["<b>loud</b>", "quiet"]
    assert summary["events"][1]["verdict"] == "noise" and "note" in summary["remarks"][0]
    assert [each["event"] for each in summary["failed"]] == ["lost", "empty"]
    assert "&lt;b&gt;loud" in (tmp_path / "out/report.html").read_text()

    own = tmp_path / "out" / summary["events"][0]["folder"]
    written = (own / "summary.json").stat().st_mtime_ns
    assert "lost FAILED" in command(*line).stdout
    assert (own / "summary.json").stat().st_mtime_ns == written and ws.load_weighing(own).synthetic


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("event,time,H1\na,1.24244E+09,a.h5", "lost its last digits"),
        ("event,time,H1\na,noon,a.h5", "GPS seconds"),
        ("event,H1\na,a.h5", "no time"),
        ("time\n1242442967", "no strain"),
    ],
)
def test_a_bad_row_says_why(tmp_path, text, message):
    (tmp_path / "events.csv").write_text(text)
    assert message in read_events(tmp_path / "events.csv", DataRequest())[0][0].data


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 2}, "are for --events"),
        ({"events": "events.csv", "time": 5.0}, "Leave out"),
        ({"rival": ["IMRPhenomTPMH"]}, "nearest are"),
        ({"events": "absent.csv"}, "absent.csv"),
    ],
)
def test_bad_requests_are_named(model, options, message):
    with pytest.raises(ws.InputError, match=message):
        ws.weigh(model, **options)


def test_a_stored_weighing_opens_whole():
    folder = Path(__file__).parents[1] / "stored" / "weighing-1"
    weighing, stored = ws.load_weighing(folder), json.loads((folder / "summary.json").read_text())
    assert weighing.summary == {key: each for key, each in stored.items() if not key.endswith("version")}
    assert weighing.black_holes.of_approximant and len(weighing.black_holes.posterior["chi_p"]) == 240
    assert ws.bayes_factor(weighing.model, weighing.black_holes).log_bayes_factor == pytest.approx(
        -5.4, abs=0.05
    )
