import json
import re
import shutil
from dataclasses import fields, make_dataclass, replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from generated import catalog_of, fit_all, head_on
from hypothesis import given
from hypothesis import strategies as st

import wavesmith as ws
from wavesmith.surrogate import schema
from wavesmith.surrogate.format_1 import with_amplitude_errors
from wavesmith.surrogate.model_file import fingerprint

STORED = Path(__file__).parents[1] / "stored" / "format-1"
NUMBERS = {
    f"{file.parent.name}/{name}": numbers
    for file in sorted(STORED.parent.glob("format-*/*numbers.json"))
    for name, numbers in json.loads(file.read_text()).items()
}
FORMAT_2 = [name for name in NUMBERS if name.startswith("format-2")]
PAGE = (Path(__file__).parents[2] / "docs" / "model-file.md").read_text(encoding="utf-8")


def stored(name):
    return STORED.parent / f"{name}.h5"


def layout_of(path):
    with h5py.File(path) as file:
        return file.attrs["layout"]


def relaid(path, copy, old, new):
    """A copy with another layout and a checksum to match, as a later release might write it."""
    with h5py.File(shutil.copy(path, copy), "r+") as file:
        assert old in file.attrs["layout"]
        file.attrs["layout"] = layout = file.attrs["layout"].replace(old, new)
        file.attrs["sha256"] = schema.checksum(layout, {name: file[name][()] for name in file})
    return copy


@pytest.mark.parametrize("method", ["auto", "svd", "eim"])
def test_a_saved_model_comes_back_whole(method, tmp_path):
    model = fit_all(catalog_of(head_on, np.linspace(0.8, 0.93, 8)), method, window=(-120, 100))
    model.save(tmp_path / "new" / "model.h5")
    loaded = ws.load_model(tmp_path / "new" / "model.h5")
    assert fingerprint(loaded) == fingerprint(model)
    np.testing.assert_array_equal(loaded.modes(omega=0.85)[2, 0], model.modes(omega=0.85)[2, 0])
    assert (loaded.error(omega=0.85), loaded.provenance, loaded.synthetic) == (
        model.error(omega=0.85),
        model.provenance,
        True,
    )


def test_the_file_holds_numbers_and_says_where_it_came_from(model_file, model):
    with h5py.File(model_file) as file:
        assert (file.attrs["format_version"], file.attrs["synthetic"]) == (2, True)
        assert {dataset.dtype.kind for dataset in file.values()} <= set("bifc")
    assert (len(model.provenance["runs"]), model.provenance["radii"]) == (59, ["140"])


@pytest.mark.parametrize("name", NUMBERS)
def test_stored_models_give_the_numbers_they_gave(name):
    expected = NUMBERS[name]
    model = ws.load_model(stored(name))
    strain = model.polarizations([40.0, 70.0], 250, 500, 0.8, 1.0, **expected["point"])["cross"]
    np.testing.assert_allclose(strain.copy().view(float), expected["cross"], rtol=1e-4)
    assert model.error(**expected["point"]) == pytest.approx(expected["error"], rel=1e-2)
    for mode, values in expected.get("modes", {}).items():
        series = model.modes(**expected["point"])[tuple(map(int, mode.split(",")))]
        np.testing.assert_allclose(series[expected["samples"]].view(float), values, rtol=1e-6, atol=1e-9)
    if "fingerprint" in expected:
        assert fingerprint(model) == expected["fingerprint"]
        amplitude_error = model.amplitude_error(**expected["point"])
        assert amplitude_error == pytest.approx(expected["amplitude_error"], rel=1e-2)


@pytest.mark.parametrize("name", NUMBERS)
def test_saving_a_stored_model_again_changes_neither_it_nor_its_fingerprint(name, tmp_path):
    model, point = ws.load_model(stored(name)), NUMBERS[name]["point"]
    model.save(tmp_path / "again.h5")
    again = ws.load_model(tmp_path / "again.h5")
    np.testing.assert_array_equal(again.modes(**point)[2, 2], model.modes(**point)[2, 2])
    assert fingerprint(again) == fingerprint(model)
    assert name not in FORMAT_2 or layout_of(tmp_path / "again.h5") == layout_of(stored(name))


def test_a_model_of_format_1_is_still_the_model_of_its_results():
    summary = (STORED / "result" / "summary.json").read_text()
    assert f'"model_sha256": "{fingerprint(ws.load_model(STORED / "auto.h5"))}"' in summary


def test_the_schema_holds_every_field_and_is_documented_and_stored():
    layouts = "".join(layout_of(stored(name)) for name in FORMAT_2)
    for kind, part, written in [("model", ws.Model, schema.MODEL_FIELDS), *schema.KINDS]:
        keys, attributes = zip(*schema._pairs(written), strict=True)
        assert sorted(attributes) == sorted(field.name for field in fields(part))
        [row] = re.findall(rf"^\| `{kind}` \|.*", PAGE, re.MULTILINE)
        assert [key for key in keys if f"`{key}`" not in row] == []
        assert f'"kind": "{kind}"' in layouts


def test_renaming_a_class_and_a_field_leaves_the_file_as_it_was(monkeypatch, tmp_path):
    renamed = make_dataclass("Polytope", ["planes", "volume"])
    line = "facets=planes box_share=volume"
    monkeypatch.setitem(schema._BY_KIND, "hull", (renamed, line))
    monkeypatch.setitem(schema._BY_CLASS, renamed, ("hull", line))
    model = ws.load_model(stored("format-2/autoencoder"))
    assert 0 < model.space.domain.volume <= 1 + 1e-9
    model.save(tmp_path / "again.h5")
    assert layout_of(tmp_path / "again.h5") == layout_of(stored("format-2/autoencoder"))


def test_a_later_field_is_passed_over_and_a_later_kind_is_named(tmp_path):
    path, kind = stored("format-2/eim"), '"kind": "transform"'
    assert fingerprint(ws.load_model(relaid(path, tmp_path / "field.h5", kind, f'{kind}, "new": 1'))) == (
        fingerprint(ws.load_model(path))
    )
    with pytest.raises(ws.InputError, match=r"kind 'Popen'.*Upgrade"):
        ws.load_model(relaid(path, tmp_path / "kind.h5", kind, '"kind": "Popen"'))


@pytest.mark.parametrize("name", ["inspiral-auto", "periodic-auto", "scaled-auto", "five-parameters"])
def test_the_manuals_reader_needs_only_h5py(name):
    [code], reader = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL), {}
    assert "wavesmith" not in code
    exec(code, reader)
    path, point = stored(f"format-2/{name}"), NUMBERS[f"format-2/{name}"]["point"]
    expected = ws.load_model(path).modes(**point)
    found = reader["auto_modes"](reader["read"](path), np.array(list(point.values())))
    assert (2, 2) in found
    for mode, series in found.items():
        np.testing.assert_allclose(series, expected[mode], atol=1e-5 * np.abs(expected[mode]).max())


def test_a_result_of_format_1_gives_the_numbers_it_gave():
    result = ws.load_result(STORED / "result")
    assert np.median(result.posterior["total_mass"]) == result.parameters["total_mass"]["median"]
    again = ws.infer(STORED / "auto.h5", like=result, samples=1000)
    assert again.log_bayes_factor == pytest.approx(result.log_bayes_factor, abs=0.15)


def test_foreign_newer_and_cut_files_get_clear_errors(model_file, tmp_path):
    with h5py.File(tmp_path / "foreign.h5", "w") as file:
        file["x"] = [1.0]
    with h5py.File(shutil.copy(model_file, tmp_path / "newer.h5"), "r+") as file:
        file.attrs["format_version"] = 3
    with h5py.File(shutil.copy(model_file, tmp_path / "edited.h5"), "r+") as file:
        file.attrs["layout"] = file.attrs["layout"].replace('"transform"', '"Popen"')
    with h5py.File(shutil.copy(model_file, tmp_path / "vast.h5"), "r+") as file:
        file.create_dataset("vast", (10**12,), "f8", chunks=(1000,))
    with h5py.File(shutil.copy(model_file, tmp_path / "linked.h5"), "r+") as file:
        file["elsewhere"] = h5py.ExternalLink(str(tmp_path / "foreign.h5"), "/x")
    (tmp_path / "cut.h5").write_bytes(model_file.read_bytes()[:20_000])
    messages = {
        "foreign": "not a wavesmith model",
        "newer": "Upgrade",
        "edited": "damaged",
        "vast": "claims",
        "linked": "another file",
        "cut": "whole",
        "absent": "no such file",
    }
    for name, message in messages.items():
        with pytest.raises(ws.InputError, match=f"{name}.h5.*{message}"):
            ws.load_model(tmp_path / f"{name}.h5")


@given(st.floats(0, 0.999), st.sampled_from(["format-1/svd", "format-2/eim"]))
def test_a_changed_number_is_noticed(tmp_path_factory, share, name):
    path = shutil.copy(stored(name), tmp_path_factory.mktemp("flipped") / "model.h5")
    with h5py.File(path) as file:
        spans = [(each.id.get_offset(), each.nbytes) for each in file.values() if each.nbytes]
    offset, size = spans[int(share * len(spans))]
    content = bytearray(path.read_bytes())
    content[offset + int(share * size)] ^= 1
    path.write_bytes(content)
    with pytest.raises(ws.InputError, match="damaged"):
        ws.load_model(path)


@pytest.mark.parametrize("method", ["auto", "svd", "autoencoder"])
def test_a_stored_model_without_amplitude_errors_gets_them_from_its_residuals(method):
    model = ws.load_model(STORED / f"{method}.h5")
    points = dict(zip(model.parameters, model.held_out.points.T, strict=True))
    assert np.isfinite(model.held_out.worst((2, 2))).all()
    assert (model.amplitude_error(**points) > 0).all()


def test_amplitude_errors_from_residuals_are_near_those_that_were_measured():
    model = fit_all(catalog_of(head_on, np.linspace(0.8, 0.93, 6)))
    earlier = with_amplitude_errors(replace(model, held_out=replace(model.held_out, amplitude_errors={})))
    interior = ~model.held_out.extrapolated
    measured, estimated = (each.held_out.amplitude_errors[2, 2][interior] for each in (model, earlier))
    assert estimated == pytest.approx(measured, rel=0.2, abs=0.1 * measured.max())
