"""What `build` leaves out, what it says of that and of its errors, and how that reaches results."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from generated import GPS, fit_all, in_time, injected, spectra_of
from pulses import TIMES, family, pulse

import wavesmith as ws
from wavesmith.auditing.thresholds import LEAST_SCORE_AT_EDGE
from wavesmith.cli.describe.model import print_model
from wavesmith.surrogate.model_file import fingerprint


def smooth(count=20):
    return family(lambda x: pulse(0, 0.3 + 0.05 * x, 20, 0.4 + 0.1 * x), count)


def spoilt(catalog, index, factor, **fields):
    run = replace(catalog[index], modes={(2, 2): catalog[index].modes[2, 2] * factor}, **fields)
    return ws.Catalog(tuple(run if each is catalog[index] else each for each in catalog))


def hump(size):
    return 1 + size / np.cosh(TIMES / 4) ** 2


def wavy(x):
    return pulse(0, 0.3 * (1 + 0.4 * np.sin(17 * x)), 20, 0.45)


def result_of(model, folder, source=None):
    network, _ = injected(source or model, 15, ("H1", "L1"), noise_seed=1, x=0.5)
    data = {"time": GPS, "strain": in_time(network), "psd": spectra_of(("H1", "L1"))}
    return ws.infer(
        model, **data, duration=4, f_min=20, f_max=400, mass=(150, 400), samples=200, output=folder
    )


def test_a_fault_is_dropped_only_where_the_others_are_better_predicted_without_it():
    model = ws.build(spoilt(smooth(), 9, hump(0.25)))
    assert list(model.provenance["left_out"]) == ["run009"]
    # Here the passage is far harder to predict than the hump is harmful.
    captures = family(lambda x: pulse(0, 0.35, 18, 0.48) + pulse(-150 - 350 * x, 0.17, 15, 0.2), 12)
    model = ws.build(spoilt(captures, 5, hump(0.25)))
    assert not model.provenance["left_out"] and list(model.provenance["doubted"]) == ["run005"]
    assert any("doubt" in each and "run005" in each for each in model.remarks)


def test_a_slight_fault_at_the_edge_is_dropped_where_its_harm_is_great():
    catalog = spoilt(smooth(), 19, hump(0.11))
    assert ws.audit(catalog)[0].score < LEAST_SCORE_AT_EDGE
    assert list(ws.build(catalog).provenance["lost_range"]) == ["x"]


def test_a_dropped_run_and_the_lost_range_reach_the_file_the_result_and_the_page(tmp_path):
    name = "run 19; it's <b>"
    ws.build(spoilt(smooth(), 19, np.where(abs(TIMES) < 2, np.nan, 1), name=name)).save(tmp_path / "model.h5")
    model = ws.load_model(tmp_path / "model.h5")
    assert model.provenance["lost_range"] == {"x": [0, 1]} and model.parameters["x"][1] == pytest.approx(
        18 / 19
    )
    advice = model.remarks[0].partition("(")[2].partition(" overrides")[0]
    assert shlex.split(advice) == ["--keep", name]

    result = result_of(model, tmp_path / "result")
    assert list(ws.load_result(tmp_path / "result").surrogate_accuracy["left_out"]) == [name]
    assert any(name in each for each in result.remarks)
    page = (tmp_path / "result/report.html").read_text(encoding="utf-8")
    assert "s &lt;b&gt;" in page and "covers x from 0 to 0.947368 only" in page


def test_an_error_in_amplitude_is_stated_and_makes_the_model_too_poor(tmp_path, capsys):
    model, x = fit_all(family(wavy, 7)), np.linspace(0.04, 0.96, 12)
    actual = [abs(abs(model.modes(x=each)[2, 2]).max() / abs(wavy(each)).max() - 1) for each in x]
    assert model.error(x=x).max() < 1e-10
    assert 0.5 * max(actual) < np.median(model.amplitude_error(x=x)) < 2 * max(actual)
    print_model(model, tmp_path)
    assert "too poor to use" in capsys.readouterr().out
    result = result_of(model, None)
    assert "too poor to use" in " ".join(result.remarks)
    assert (
        not result.surrogate_accuracy["accurate_enough"]
        and result.surrogate_accuracy["amplitude_error"] > 0.1
    )


def test_enough_runs_mend_it():
    model, x = fit_all(family(wavy, 16)), np.linspace(0.03, 0.97, 30)
    actual = np.array([abs(abs(model.modes(x=each)[2, 2]).max() / abs(wavy(each)).max() - 1) for each in x])
    assert not model.too_poor and not model.caveats
    assert (
        np.mean(actual < 3 * model.amplitude_error(x=x)) >= 0.9
        and np.median(model.amplitude_error(x=x)) < 0.01
    )


def test_suggest_fills_the_gap_where_only_the_amplitude_is_unsure():
    model = fit_all(family(wavy, 21).without(*(f"run{index:03d}" for index in range(12, 17))))
    [first] = ws.suggest(model, 1)
    assert 0.55 < first.parameters["x"] < 0.85
    assert first.worst_amplitude_error_after < 0.5 * first.worst_amplitude_error_before


def test_the_worst_figure_covers_the_edge(tmp_path, capsys):
    model = fit_all(family(lambda x: pulse(0, 0.3, 20, 0.4 + 0.3 * x**8), 8))
    mismatches = model.held_out.mismatches[2, 2]
    assert model.held_out.extrapolated[mismatches.argmax()]
    print_model(model, tmp_path)
    assert f"{mismatches.max():.1e}" in capsys.readouterr().out


def test_the_same_build_is_the_same_model(tmp_path):
    model = fit_all(smooth(8))
    later = replace(model, provenance=model.provenance | {"built_utc": "2040-01-01T00:00:00+00:00"})
    later.save(tmp_path / "model.h5")
    assert fingerprint(ws.load_model(tmp_path / "model.h5")) == fingerprint(fit_all(smooth(8)))
    assert fingerprint(model) != fingerprint(fit_all(smooth(9)))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"approximant": "IMRPhenomTHM", "exclude": ["a"]}, "--exclude"),
        ({"approximant": "IMRPhenomTHM", "keep": ["a"]}, "--keep"),
        ({"approximant": "IMRPhenomTHM", "radius": 100}, "--radius"),
        ({"catalog": "any", "seed": 3}, "--seed"),
        ({"catalog": "any", "basis_size": 10}, "--basis-size"),
        ({"catalog": "any", "basis": 10}, "basis"),
    ],
)
def test_no_option_is_ignored(options, named):
    with pytest.raises(ws.InputError, match=named):
        ws.build(**options)


def test_a_column_named_run_index_does_not_replace_ours():
    runs = [
        replace(run, parameters={**run.parameters, "run_index": 500 - 7 * index})
        for index, run in enumerate(smooth(3))
    ]
    result = result_of(ws.Catalog(tuple(runs)), None, fit_all(smooth(5)))
    assert set(result.posterior["run_index"]) <= {0, 1, 2}
    assert result.posterior["nr_run_index"] == pytest.approx(500 - 7 * result.posterior["run_index"])
