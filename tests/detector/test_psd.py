from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavesmith._util.errors import InputError
from wavesmith.detector.files.psd import read_psd

HZ = np.arange(0, 512, 0.5)
PSD = 1e-47 * (1 + (40 / (HZ + 1)) ** 8 + (HZ / 200) ** 2)


def saved(path, *columns, **options):
    np.savetxt(path, np.column_stack(columns), **options)
    return path


def assert_is_psd(spectrum, expected=PSD):
    np.testing.assert_array_equal(spectrum.frequencies_hz, HZ)
    np.testing.assert_allclose(spectrum.density, expected, rtol=1e-12)


@given(
    scale=st.floats(-4, 6),
    root=st.sampled_from([0.5, 1]),
    name=st.sampled_from(["psd.txt", "asd.txt"]),
    filler=st.sampled_from([0.25, 0.0, 1.0, np.inf, np.nan, 1e300]),
    filled=st.integers(0, 1000),
)
def test_an_asd_or_psd_under_either_name(tmp_path_factory, scale, root, name, filler, filled):
    expected, is_filler = PSD * 10**scale, np.arange(len(HZ)) < filled
    path = saved(tmp_path_factory.getbasetemp() / name, HZ, np.where(is_filler, filler, expected**root))
    assert_is_psd(read_psd(path, "H1"), np.where(is_filler, np.inf, expected))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "frequency,psd\n" + text.replace(" ", ","),
        lambda text: text.replace(" ", ", "),
        lambda text: "Noise\n\nf;S\n" + text.replace(" ", ";").replace(".", ",") + ";\n",
        lambda text: text.replace(" ", "\t").replace(".", ","),
        lambda text: text.replace("e", "D").strip(),
        lambda text: "".join(reversed(text.splitlines(keepends=True))),
    ],
)
def test_as_people_save_it(tmp_path, resave):
    path = saved(tmp_path / "noise.csv", HZ, PSD, fmt="%g %.15e")
    path.write_text(resave(path.read_text()), encoding="utf-8", newline="")
    assert_is_psd(read_psd(path, "H1"))


@pytest.mark.parametrize(
    ("name", "header"), [("L1_psd.dat", ""), ("psd-l1.txt", ""), ("H1.txt", "PSD of LIGO Livingston")]
)
def test_the_wrong_detector(tmp_path, name, header):
    path = saved(tmp_path / name, HZ, PSD, header=header)
    assert_is_psd(read_psd(path, "L1"))
    with pytest.raises(InputError, match=r"given for H1.*L1"):
        read_psd(path, "H1")


def test_a_column_for_each_detector(tmp_path):
    header = "Freq (Hz) LIGO_Hanford_PSD (1/Hz) LIGO_Livingston_PSD (1/Hz) Virgo_PSD (1/Hz)"
    path = saved(tmp_path / "psds.dat", HZ, PSD, 2 * PSD, 3 * PSD, header=header)
    for factor, detector in enumerate(["H1", "L1", "V1"], 1):
        assert_is_psd(read_psd(path, detector), factor * PSD)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ((HZ, PSD, PSD), "3 columns"),
        ((PSD, HZ), "neither a PSD"),
        ((HZ, PSD * 5.9e20**2), "neither a PSD"),
        ((HZ, np.log10(PSD)), "logarithm"),
        ((HZ // 1, PSD), "two values at 0 Hz"),
    ],
)
def test_what_is_no_spectrum(tmp_path, columns, cause):
    with pytest.raises(InputError, match=cause):
        read_psd(saved(tmp_path / "noise.txt", *columns), "H1")


@pytest.mark.parametrize(
    ("text", "line"),
    [("f,psd\nn/a,1e-46\n20,1e-46\n30,1e-46\n", 2), ("900;1e-46\n950;1,5e-46\n1.000;2,5e-46\n", 2)],
    ids=["a damaged first row", "points between thousands"],
)
def test_no_row_is_dropped_or_misread(tmp_path, text, line):
    (tmp_path / "noise.csv").write_text(text)
    with pytest.raises(InputError, match=f"line {line}"):
        read_psd(tmp_path / "noise.csv", "H1")


def test_gwpy_hdf5_and_lal_xml(tmp_path):
    import lal.series
    from gwpy.frequencyseries import FrequencySeries
    from igwn_ligolw.utils import write_filename

    series = FrequencySeries(PSD, f0=0, df=0.5, name="H1:STRAIN", epoch=0)
    series.write(str(tmp_path / "noise.h5"))
    for_lal = lal.CreateREAL8FrequencySeries("psd", 0, 0, 0.5, lal.SecondUnit, len(PSD))
    for_lal.data.data = PSD
    write_filename(lal.series.make_psd_xmldoc({"H1": for_lal}), str(tmp_path / "noise.xml.gz"))
    for name in ("noise.h5", "noise.xml.gz"):
        assert_is_psd(read_psd(tmp_path / name, "H1"))
        with pytest.raises(InputError, match="given for L1"):
            read_psd(tmp_path / name, "L1")


def test_every_curve_of_bilby():
    folder = Path(find_spec("bilby").origin).parent / "gw/detector/noise_curves"
    files = [*folder.glob("*_asd.txt"), *folder.glob("*_psd.txt")]
    assert len(files) > 20
    for file in files:
        expected = np.loadtxt(file)[:, 1] ** (2 if file.stem.endswith("asd") else 1)
        np.testing.assert_array_equal(read_psd(file, "H1").density, expected, err_msg=file.name)


def test_a_curve_of_lal_agrees_with_lal():
    import lal
    import lalsimulation

    installed = Path(lal.__file__).parents[1]
    files = sorted(installed.glob("*lal*/**/LIGO-T1800044-v5-aLIGO_DESIGN.txt*"))
    if not files:
        pytest.skip("this LALSuite keeps its noise curves elsewhere")
    expected = lal.CreateREAL8FrequencySeries("psd", 0, 0, 1.0, lal.SecondUnit, 400)
    lalsimulation.SimNoisePSDaLIGODesignSensitivityT1800044(expected, 10.0)
    spectrum = read_psd(files[0], "H1")
    ours = np.interp(np.arange(20, 399), spectrum.frequencies_hz, spectrum.density)
    np.testing.assert_allclose(ours, expected.data.data[20:399], rtol=1e-3)


@pytest.mark.parametrize("root", [0.5, 1])
def test_two_instruments_and_their_combination(tmp_path, root):
    low, high = PSD * (1 + (HZ / 30) ** 2), PSD * (1 + (30 / (HZ + 1)) ** 2)
    combined = low * high / (low + high)
    path = saved(tmp_path / "xylophone.txt", HZ, low**root, high**root, combined**root)
    assert_is_psd(read_psd(path, "E1"), combined)
    with pytest.raises(InputError, match="4 columns"):
        read_psd(saved(path, HZ, low**root, high**root, PSD**root), "E1")


def test_the_einstein_telescope_as_published_agrees_with_bilby(data):
    spectrum = read_psd(data / "formats/et-d-curve/ETD.dat", "E1")
    hz, psd = np.loadtxt(Path(find_spec("bilby").origin).parent / "gw/detector/noise_curves/ET_D_psd.txt").T
    np.testing.assert_allclose(spectrum.density, np.interp(spectrum.frequencies_hz, hz, psd), rtol=1e-3)


def test_the_filler_in_a_real_psd(data):
    spectrum = read_psd(data / "events/GW190521/H1_psd.dat", "H1")
    np.testing.assert_array_equal(np.isinf(spectrum.density), spectrum.frequencies_hz < 11)
    assert spectrum.density[88] == np.loadtxt(data / "events/GW190521/H1_psd.dat")[88, 1]
