"""GWOSC's flags on GW150914's own files, from the file to the result."""

import shutil

import h5py
import pytest
from gwosc_server import Event, serve_gwosc

import wavesmith as ws

QUICK = {"mass": (50, 100), "samples": 500}


def with_injection_flag(event, folder, second):
    """The trigger lies in second 16."""
    files = event["strain"] | {"L1": shutil.copyfile(event["strain"]["L1"], folder / "L1.hdf5")}
    with h5py.File(files["L1"], "r+") as file:
        file["quality/injections/Injmask"][second] = 0b11110
    return event | {"strain": files}


def test_a_hardware_injection_is_refused_by_name(sxs_model, gw150914, tmp_path):
    with pytest.raises(ws.InputError, match="L1 holds a hardware injection of a binary from GPS 1126259462"):
        ws.infer(sxs_model, **with_injection_flag(gw150914, tmp_path, 16), **QUICK)


def test_one_elsewhere_is_stepped_round_and_told(sxs_model, gw150914, tmp_path):
    result = ws.infer(sxs_model, **with_injection_flag(gw150914, tmp_path, 7), **QUICK)
    assert result.verdict == "signal" and result.parameters["total_mass"]["median"] == pytest.approx(
        72, abs=3
    )
    assert sum("hardware injection" in remark for remark in result.remarks) == 1


def test_an_event_goes_on_without_the_flagged_detector(sxs_model, gw150914, tmp_path, monkeypatch):
    flagged = with_injection_flag(gw150914, tmp_path, 16)
    with serve_gwosc({"GW150914-v2": Event(flagged["time"], flagged["strain"])}) as server:
        for name, value in server.environment(tmp_path / "cache").items():
            monkeypatch.setenv(name, value)
        result = ws.infer(sxs_model, event="GW150914-v2", **QUICK)
    assert result.settings["detectors"] == ["H1"] and result.verdict == "unconfirmed"
    assert any(remark.startswith("L1 is left out: it holds a hardware") for remark in result.remarks)
