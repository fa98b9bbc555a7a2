import gzip
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from gwosc_server import write_gwosc_hdf5
from hypothesis import given
from hypothesis import strategies as st

from wavesmith._util.errors import InputError
from wavesmith.detector.files.strain import read_strain

START = 1126259446
SAMPLES = np.random.default_rng(0).normal(0, 1e-21, 4096)
SAMPLES[100:110] = np.nan


def write_gwosc_text(path, samples=SAMPLES, rate=2048):
    header = (
        "Gravitational wave strain for GW150914-v1 for H1 (see http://losc.ligo.org)\n"
        f"This file has {rate} samples per second\nstarting GPS {START} duration 2"
    )
    np.savetxt(path, samples, header=header)
    return path


def write_with_gwpy(path, channel="H1:TEST-STRAIN"):
    from gwpy.timeseries import TimeSeries

    TimeSeries(SAMPLES, t0=START, sample_rate=2048, name=channel, channel=channel).write(str(path))
    return path


WRITERS = {
    "gwosc.hdf5": lambda path: write_gwosc_hdf5(path, SAMPLES, START, 2048, "H1"),
    "gwosc.txt": write_gwosc_text,
    "gwosc.txt.gz": write_gwosc_text,
    "gwpy.h5": write_with_gwpy,
    "gwpy.gwf": write_with_gwpy,
    "H1_gwpy.txt": write_with_gwpy,
    "H1_gwpy.csv": write_with_gwpy,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_same_strain_and_knows_its_detector(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    strain = read_strain(path, "H1")
    np.testing.assert_array_equal(strain.samples, SAMPLES)
    assert (strain.start_gps, strain.rate_hz, strain.synthetic) == (START, 2048, False)
    for other in ("L1", "V1"):
        with pytest.raises(InputError, match=f"given for {other}.*H1"):
            read_strain(path, other)


@pytest.mark.parametrize("name", ["gwosc.hdf5", "gwosc.txt", "gwosc.txt.gz", "gwpy.gwf"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = WRITERS[name](tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=name):
        read_strain(path, "H1")


@given(rate=st.integers(16, 20_000), offset_s=st.floats(0, 1))
def test_any_rate_is_recovered_from_rounded_times(tmp_path_factory, rate, offset_s):
    path = tmp_path_factory.getbasetemp() / "rate.txt"
    np.savetxt(path, np.column_stack([START + offset_s + np.arange(4096) / rate, SAMPLES]), fmt="%.6f %g")
    strain = read_strain(path, "K1")
    assert strain.rate_hz == rate
    assert strain.start_gps - START == pytest.approx(offset_s, abs=1e-6)


def test_a_missing_row_is_refused(tmp_path):
    rows = np.column_stack([START + np.arange(4096) / 2048, SAMPLES])
    np.savetxt(tmp_path / "gap.txt", np.delete(rows, 2000, axis=0))
    with pytest.raises(InputError, match="not evenly spaced"):
        read_strain(tmp_path / "gap.txt", "H1")


def test_one_file_for_a_network(tmp_path):
    with h5py.File(tmp_path / "network.h5", "w") as file:
        file.attrs["synthetic"] = True
        for sign, detector in ((1, "H1"), (-1, "L1")):
            file[f"{detector}:STRAIN"] = sign * SAMPLES
            file[f"{detector}:STRAIN"].attrs.update(start_time=START, delta_t=1 / 1000)
    strain = read_strain(tmp_path / "network.h5", "L1")
    np.testing.assert_array_equal(strain.samples, -SAMPLES)
    assert (strain.rate_hz, strain.synthetic) == (1000, True)


@given(st.lists(st.tuples(st.integers(0, 4000), st.integers(2, 2000)), min_size=1, max_size=4))
def test_pieces_join_in_any_order(tmp_path_factory, spans):
    paths, expected = [], np.full(6000, np.nan)
    for index, (first, length) in enumerate(spans):
        piece, path = SAMPLES[first : first + length], tmp_path_factory.getbasetemp() / f"piece{index}.h5"
        paths.append(write_gwosc_hdf5(path, piece, START + 0.4 + first / 1000, 1000, "H1"))
        expected[first : first + len(piece)] = piece
    first, last = min(spans)[0], min(max(map(sum, spans)), len(SAMPLES))
    strain = read_strain(paths, "H1")
    np.testing.assert_array_equal(strain.samples, expected[first:last])
    assert (strain.start_gps, strain.rate_hz) == (START + 0.4 + first / 1000, 1000)


def test_rounded_text_joins_hdf5(tmp_path):
    rows = np.column_stack([START + np.arange(4096) / 2048, SAMPLES])
    np.savetxt(tmp_path / "late.txt", rows[1001:], fmt="%.6f %g")
    early = write_gwosc_hdf5(tmp_path / "early.h5", SAMPLES[:2000], START, 2048, "H1")
    strain = read_strain([str(tmp_path / "late.txt"), early], "H1")
    np.testing.assert_allclose(strain.samples, SAMPLES, rtol=1e-5)


@pytest.mark.parametrize(
    ("samples", "start", "rate", "cause"),
    [
        (1.001 * SAMPLES[2048:], START + 1, 2048, f"different strain at GPS {START + 1}.000"),
        (SAMPLES, START + 2, 4096, "at 2048 Hz and .*b.h5 at 4096 Hz"),
        (SAMPLES, START + 2 + 0.5 / 2048, 2048, "by 0.5 of a step"),
        (SAMPLES, START + 10**7, 2048, "only the files around the trigger"),
    ],
)
def test_files_that_conflict(tmp_path, samples, start, rate, cause):
    first = write_gwosc_hdf5(tmp_path / "a.h5", SAMPLES, START, 2048, "H1")
    with pytest.raises(InputError, match=cause):
        read_strain([write_gwosc_hdf5(tmp_path / "b.h5", samples, start, rate, "H1"), first], "H1")


def write_frames_with_masks(path, samples, start_gps, rate_hz, detector, quality, injections):
    from gwpy.timeseries import TimeSeries, TimeSeriesDict

    channels = {"STRAIN": (samples, rate_hz), "DQMASK": (quality, 1), "INJMASK": (injections, 1)}
    series = TimeSeriesDict()
    for kind, (values, rate) in channels.items():
        name = f"{detector}:GWOSC-4KHZ_R1_{kind}"
        series[name] = TimeSeries(values, t0=start_gps, sample_rate=rate, name=name, channel=name)
    series.write(str(path))
    return path


@pytest.mark.parametrize(
    ("name", "write"), [("a.hdf5", write_gwosc_hdf5), ("a.gwf", write_frames_with_masks)]
)
def test_each_bit_of_the_masks(tmp_path, name, write):
    """One bit is unset in each second. Data, CBC_CAT1 and the three kinds of transient injection veto."""
    quality = np.array([127 - 2**bit for bit in range(7)] + [127] * 5, "i4")
    injections = np.array([31] * 7 + [31 - 2**bit for bit in range(5)], "i4")
    strain = read_strain(write(tmp_path / name, np.ones(12 * 16), START, 16, "L1", quality, injections), "L1")
    np.testing.assert_array_equal(
        np.isnan(strain.samples), np.repeat(np.isin(range(12), [0, 1, 7, 8, 9]), 16)
    )
    assert [flag.start_gps - START for flag in strain.flags] == [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11]


def test_the_masks_of_a_real_file_agree_with_gwpy(data, tmp_path):
    from gwpy.timeseries import StateVector

    path = shutil.copyfile(data / "events/GW150914/H-H1_LOSC_4_V2-1126259446-32.hdf5", tmp_path / "H1.hdf5")
    assert read_strain(path, "H1").flags == ()
    with h5py.File(path, "r+") as file:
        file["quality/simple/DQmask"][3:6] = 0b1111101
    passing = StateVector.read(path, format="hdf5.gwosc").to_dqflags()
    (expected,) = next((~flag).active & flag.known for name, flag in passing.items() if "cbc CAT1" in name)
    (flag,) = read_strain(path, "H1").flags
    assert (flag.bit, flag.start_gps, flag.end_gps) == ("CBC_CAT1", *expected)


def test_hdf5_and_text_need_no_slow_import(tmp_path):
    files = [str(WRITERS[name](tmp_path / name)) for name in ("gwosc.hdf5", "gwosc.txt")]
    script = (
        "import sys; import wavesmith.detector.files.psd, wavesmith.detector.files.gwosc_download as d\n"
        f"for file in {files}: d.read_strain(file, 'H1')\n"
        "print(sorted({'gwpy', 'scipy', 'astropy', 'lal', 'requests'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_real_files_agree_with_gwpy_and_each_other(data):
    from gwpy.timeseries import TimeSeries

    stem = data / "events/GW150914/H-H1_LOSC_4_V2-1126259446-32"
    for path, reference in [
        (stem.with_suffix(".hdf5"), TimeSeries.read(stem.with_suffix(".gwf"), "H1:LOSC-STRAIN")),
        (stem.with_suffix(".gwf"), TimeSeries.read(stem.with_suffix(".hdf5"), format="hdf5.gwosc")),
        (data / "events/GW190521/H1_strain.hdf5", TimeSeries.read(data / "events/GW190521/H1_strain.hdf5")),
    ]:
        strain = read_strain(path, "H1")
        np.testing.assert_array_equal(strain.samples, reference.value)
        assert (strain.start_gps, strain.rate_hz) == (reference.t0.value, 4096)


def test_real_text(data):
    path = next((data / "formats/gwosc-text").iterdir())
    strain = read_strain(path, "V1")
    with gzip.open(path, "rt") as lines:
        assert strain.samples.tolist() == [float(line) for line in lines if line[0] != "#"]
    assert (strain.start_gps, strain.rate_hz) == (1267963136, 4096)
