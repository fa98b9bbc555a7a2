"""A result says only what is so."""

from dataclasses import replace

import numpy as np
import pytest
from generated import GPS, catalog_of, head_on, in_time, injected, spectra_of

import wavesmith as ws
from wavesmith.cli.describe.result import print_summary
from wavesmith.cli.info import info
from wavesmith.inference.diagnostics.remarks import edge_remarks
from wavesmith.inference.priors import Prior
from wavesmith.sources.single_run import source_of
from wavesmith.surrogate.domain import ParameterSpace


def remarks_on(name, values, span, chosen=None, period=None):
    space = ParameterSpace.around([name], np.array(span)[:, None], {name: period} if period else {})
    prior = Prior.chosen(space, {"total_mass": (100, 300)} | ({name: chosen} if chosen else {}))
    middle = np.random.default_rng(0).normal(size=len(values))
    samples = {
        "total_mass": 200 + middle,
        "luminosity_distance": 500 + middle,
        "geocent_time": GPS + middle / 1e3,
    }
    return " ".join(edge_remarks(samples | {name: values}, prior, GPS, of_runs=True)), prior


def test_an_edge_comes_with_what_to_do_about_it():
    spread = np.abs(np.random.default_rng(1).normal(0, 0.1, 2000))
    assert "nothing need be done" in remarks_on("mass_ratio", 1 + spread, (1.0, 4.0))[0]
    assert "simulate further" in remarks_on("mass_ratio", 4 - spread, (1.0, 4.0))[0]
    assert "simulate further" in remarks_on("mass_ratio", 1.5 + spread, (1.5, 4.0))[0]
    assert "widen --prior" in remarks_on("mass_ratio", 2 + spread, (1.0, 4.0), (2, 3))[0]
    assert not remarks_on("mass_ratio", 2 + spread, (1.0, 4.0))[0]


def test_a_narrowed_periodic_prior_has_edges():
    spread = np.abs(np.random.default_rng(1).normal(0, 0.1, 2000))
    said, whole = remarks_on("angle", spread, (0.0, 6.0), period=2 * np.pi)
    assert not said and whole.wraps.tolist() == [True]
    said, narrowed = remarks_on("angle", spread, (0.0, 6.0), (0, 2), period=2 * np.pi)
    assert "lower edge" in said and "widen --prior" in said and narrowed.wraps.tolist() == [False]


def test_runs_that_are_too_far_apart_give_their_spacing_and_no_interval(capsys, tmp_path):
    catalog = catalog_of(head_on, [0.81, 0.86, 0.91])
    network, _ = injected(source_of(catalog[1]), 40, ("H1", "L1"))
    data = {"time": GPS, "strain": in_time(network), "psd": spectra_of(["H1", "L1"])}
    result = ws.infer(catalog, **data, mass=(200, 300), samples=200, output=tmp_path)
    assert result.unresolved["omega"] == {"values": [0.86], "spacing": pytest.approx(0.05)}
    print_summary(result.summary, tmp_path)
    for text in (capsys.readouterr().out, (tmp_path / "report.html").read_text()):
        assert "0.86 (not resolved: the runs are 0.05 apart)" in text and "0.0000" not in text
        assert "The runs cannot resolve omega" in text


def test_a_real_result_takes_neither_the_label_nor_the_words_of_the_one_it_is_like(
    model, sxs_model, gw150914, tmp_path, capsys
):
    first, second = tmp_path / "first", tmp_path / "second"
    generated = ws.infer(model, **gw150914, mass=(60, 90), samples=200, output=first, report=False)
    caveat = replace(sxs_model, provenance=sxs_model.provenance | {"left_out": {"run7": "it is cut short."}})
    real = ws.infer(caveat, like=first, samples=200, output=second)
    page = (second / "report.html").read_text()
    assert generated.synthetic and not real.synthetic and "ynthetic" not in page
    assert "The band starts at 10 Hz, but" in page and "as given" not in page and "without run7" in page
    # The head-on model misses most of this chirp.
    assert (generated.verdict, real.verdict) == ("poor-fit", "signal")
    info(first, second)
    printed = capsys.readouterr().out
    assert all(
        f"Note: {folder}: {remark}" in printed
        for folder, each in ((first, generated), (second, real))
        for remark in each.remarks
    )
    assert f"{first}: Verdict: poor-fit" in printed
